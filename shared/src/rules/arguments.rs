//! A command's arguments, against those that its action declares.

use std::borrow::Cow;

use crate::{
    Args, Argument, Economy, Parameter, Perform, Refusal, RefusalCode, collections::BTreeMap,
    family::split_member,
};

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
