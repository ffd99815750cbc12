//! Checks of a command's fields that hold under every economy. Each error names the field.

use std::collections::BTreeMap;

use crate::{
    base::{Amounts, Args, Argument, MAX_AMOUNT, is_member_name, is_name},
    decide::new_instance::NewInstance,
    economy::{MAX_ARGS, MAX_PARTS},
};

const MAX_ARGUMENT_BYTES: usize = 200;

pub fn check_name(field: &str, name: &str) -> Result<(), String> {
    if is_name(name) {
        return Ok(());
    }
    Err(format!(
        "`{field}`: a name starts with a letter and has up to 64 letters, digits, `_` or `-`"
    ))
}

/// A stat's name, or a member's such as `item.potion` or `pet.wolf.red`.
pub fn check_stat_name(field: &str, name: &str) -> Result<(), String> {
    let mut parts = name.split('.');
    check_name(field, parts.next().unwrap_or_default())?;
    if parts.by_ref().take(MAX_PARTS).all(is_member_name) && parts.next().is_none() {
        return Ok(());
    }
    Err(format!(
        "`{field}`: a member is named as in `item.potion`, with up to 64 letters, digits, `_` or `-` after each dot"
    ))
}

pub fn check_range(field: &str, number: i64, min: i64) -> Result<(), String> {
    if (min..=MAX_AMOUNT).contains(&number) {
        return Ok(());
    }
    Err(format!("`{field}` must be a whole number from {min} to {MAX_AMOUNT}"))
}

pub fn check_amounts(field: &str, amounts: &Amounts, min: i64) -> Result<(), String> {
    amounts.iter().try_for_each(|(stat, amount)| {
        check_stat_name(field, stat)?;
        check_range(field, *amount, min)
    })
}

pub fn check_make(make: &BTreeMap<String, NewInstance>) -> Result<(), String> {
    for (kind, NewInstance { of, set, start_ms }) in make {
        check_name("make", kind)?;
        of.iter().try_for_each(|of| check_stat_name("make.of", &format!("{kind}.{of}")))?;
        check_amounts("make.set", set, 0)?;
        check_amounts("make.start", start_ms, 1)?;
    }
    Ok(())
}

/// Whether each is in its range is for the rules to say. This bounds what a receipt stores.
pub(super) fn check_args(args: &Args) -> Result<(), String> {
    if args.len() > MAX_ARGS {
        return Err(format!("`args` has at most {MAX_ARGS} arguments"));
    }
    args.iter().try_for_each(|(name, argument)| match argument {
        Argument::Text(text)
            if text.len() > MAX_ARGUMENT_BYTES || text.contains(char::is_control) =>
        {
            Err(format!(
                "`args`: a text has at most {MAX_ARGUMENT_BYTES} bytes and no control characters"
            ))
        }
        Argument::Text(_) | Argument::Number(_) => check_name("args", name),
    })
}
