//! A command's arguments, against those that its action declares.

use std::borrow::Cow;

use crate::{
    Action, Args, Argument, Economy, Parameter, Perform, Refusal, RefusalCode,
    collections::BTreeMap,
    family::{arguments_in, fill, split_member},
};

impl Action {
    /// Two keys of one `set` that name the same stat would contradict each other.
    pub(super) fn check_sets(&self, args: &Args) -> Result<(), Refusal> {
        let sets = [&self.set].into_iter().chain(self.loot.iter().map(|entry| &entry.set));
        for set in sets.take_while(|_| !args.is_empty()).filter(|set| set.len() > 1) {
            let mut filled = BTreeMap::new();
            for key in set.keys() {
                let Some(argument) = arguments_in(key).filter(|it| args.contains_key(*it)).last()
                else {
                    continue;
                };
                let stat = fill(key, args).into_owned();
                if set.contains_key(&stat) || filled.insert(stat, 0_i64).is_some() {
                    let argument = Some(argument.into());
                    return Err(Refusal { argument, ..RefusalCode::BadArgument.into() });
                }
            }
        }
        Ok(())
    }
}

impl Economy {
    pub(super) fn check_args(
        &self,
        parameters: &BTreeMap<String, Parameter>,
        args: &Args,
    ) -> Result<(), Refusal> {
        let fits = |name: &&String| match parameters.get(*name).zip(args.get(*name)) {
            Some((Parameter { family: None, min, max }, Argument::Number(number))) => {
                (min..=max).contains(&number)
            }
            Some((Parameter { family: Some(family), .. }, Argument::Text(member))) => {
                self.has_member(family, member)
            }
            _ => false,
        };
        match parameters.keys().chain(args.keys()).find(|name| !fits(name)) {
            Some(name) => {
                Err(Refusal { argument: Some(name.clone()), ..RefusalCode::BadArgument.into() })
            }
            None => Ok(()),
        }
    }

    /// What stands in for an argument that is not known yet.
    pub(super) fn lowest(&self, parameter: &Parameter) -> Argument {
        match &parameter.family {
            Some(family) => {
                Argument::Text(self.members(family).into_iter().next().unwrap_or_default())
            }
            None => Argument::Number(parameter.min),
        }
    }

    /// The request with each member under its present name.
    pub(super) fn present<'a>(&self, request: &'a Perform) -> Cow<'a, Perform> {
        let mut present = Cow::Borrowed(request);
        if self.inherited.stats.after(0).next().is_none() {
            return present;
        }
        for (name, argument) in &request.args {
            let parameter = self.action(&request.action).and_then(|action| action.args.get(name));
            if let (Some(Parameter { family: Some(family), .. }), Argument::Text(sent)) =
                (parameter, argument)
                && let Some((_, member)) = split_member(self.stat_name(&format!("{family}.{sent}")))
                && member != sent
            {
                present.to_mut().args.insert(name.clone(), Argument::Text(member.into()));
            }
        }
        present
    }
}
