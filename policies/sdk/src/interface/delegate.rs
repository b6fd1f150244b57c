//! Lets a policy hand whole roles to its parts.

/// Implements each named role by passing every question to the field of the same name.
///
/// After `delegate!(MyPolicy: verdict);`, `MyPolicy` answers as its field `verdict` does. `inquiry = criteria` hands
/// the inquiry role to the field `criteria`, as a [`StandardCriteria`](crate::criteria::StandardCriteria) needs.
#[macro_export]
macro_rules! delegate {
    ($policy:ty: $($role:ident $(= $field:ident)?),+ $(,)?) => {
        $($crate::delegate_role!($role, $policy $(, $field)?);)+
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! delegate_role {
    (criteria, $policy:ty) => {
        impl $crate::Criteria for $policy {
            fn lint(&mut self, run: &dyn $crate::Run) -> Vec<$crate::Note> {
                $crate::Criteria::lint(&mut self.criteria, run)
            }

            fn plan(&mut self, run: &dyn $crate::Run) -> ::std::result::Result<$crate::Routing, String> {
                $crate::Criteria::plan(&mut self.criteria, run)
            }
        }
    };
    (inquiry, $policy:ty) => {
        $crate::delegate_role!(inquiry, $policy, inquiry);
    };
    (inquiry, $policy:ty, $field:ident) => {
        impl $crate::Inquiry for $policy {
            fn settles(&mut self, run: &dyn $crate::Run) -> Vec<u32> {
                $crate::Inquiry::settles(&mut self.$field, run)
            }

            async fn conclude(
                &mut self,
                run: &dyn $crate::Run,
                stage: $crate::inquiry::Stage,
            ) -> $crate::inquiry::Conclusion {
                $crate::Inquiry::conclude(&mut self.$field, run, stage).await
            }

            async fn explain(&mut self, run: &dyn $crate::Run) -> Vec<$crate::inquiry::RuleResult> {
                $crate::Inquiry::explain(&mut self.$field, run).await
            }
        }
    };
    (budget, $policy:ty) => {
        impl $crate::Budget for $policy {
            fn before_turn(&mut self, run: &dyn $crate::Run) -> $crate::TurnDecision {
                $crate::Budget::before_turn(&mut self.budget, run)
            }

            fn before_call(&mut self, run: &dyn $crate::Run, call: &$crate::Call) -> $crate::CallDecision {
                $crate::Budget::before_call(&mut self.budget, run, call)
            }
        }
    };
    (verdict, $policy:ty) => {
        impl $crate::Verdict for $policy {
            fn format(&mut self, run: &dyn $crate::Run) -> $crate::ReplyFormat {
                $crate::Verdict::format(&mut self.verdict, run)
            }

            fn read(&mut self, run: &dyn $crate::Run, reply: &$crate::Reply) -> $crate::Reading {
                $crate::Verdict::read(&mut self.verdict, run, reply)
            }

            fn salvage(&mut self, run: &dyn $crate::Run, stop: &$crate::Stop) -> $crate::Ruling {
                $crate::Verdict::salvage(&mut self.verdict, run, stop)
            }
        }
    };
}
