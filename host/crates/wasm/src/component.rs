//! A compiled component, checked and linked, ready to be instantiated for each run.

use anyhow::{Context, Result, bail, ensure};
use gitreins_core::policy::{self, Description, Facts, Instance, Role, SharedFacts, Trace};
use gitreins_core::task::Subject;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker};

use crate::inquiry::InquiryExport;
use crate::instance::WasmInstance;
use crate::state::{State, limited};
use crate::{v1_0, v1_1, v1_2, wasi};

const PACKAGE: &str = "gitreins:policy/";

pub struct Linked {
    pre: InstancePre<State>,
    v1_0: v1_0::Exports,
    inquiry: Option<InquiryExport>,
    /// Whether it neither imports nor exports anything of a later version.
    only_1_0: bool,
}

impl Linked {
    pub fn new(component: &Component) -> Result<Self> {
        let (engine, shape) = (component.engine(), component.component_type());
        let mut only_1_0 = true;
        for (name, _) in shape.imports(engine).chain(shape.exports(engine)) {
            let Some(interface) = name.strip_prefix(PACKAGE) else { continue };
            only_1_0 &= v1_0::INTERFACES.contains(&interface);
            // Ignoring a part of our package that this host does not know could loosen the policy.
            ensure!(
                v1_0::INTERFACES
                    .iter()
                    .chain(&v1_1::INTERFACES)
                    .chain(&v1_2::INTERFACES)
                    .any(|known| *known == interface),
                "it was built for {name}, and this host knows gitreins:policy@1.0.0 to 1.2.0; upgrade gitreins-host"
            );
        }
        let exports = |interface: &str| shape.get_export(engine, &format!("{PACKAGE}{interface}")).is_some();

        let mut linker = Linker::new(engine);
        v1_0::add_imports(&mut linker)?;
        v1_1::add_imports(&mut linker)?;
        v1_2::add_imports(&mut linker)?;
        for (name, item) in shape.imports(engine).filter(|(name, _)| !name.starts_with(PACKAGE)) {
            match item.ty {
                ComponentItem::ComponentInstance(wanted) if wasi::is_harmless(name) => {
                    wasi::define(&mut linker, engine, name, &wanted)?;
                }
                ComponentItem::Type(_) => {}
                _ => {
                    bail!(
                        "it imports {name}, but a policy gets no files, sockets or anything else beyond the run's facts"
                    )
                }
            }
        }
        ensure!(exports(v1_0::ABOUT), "it does not export {PACKAGE}{}; `policy new` starts one that does", v1_0::ABOUT);
        ensure!(
            v1_0::ROLES.iter().chain(&[v1_1::INQUIRY, v1_2::INQUIRY]).any(|role| exports(role)),
            "it fills no role ({})",
            Role::list(&Role::ALL)
        );
        let pre = linker.instantiate_pre(component).map_err(anyhow::Error::from);
        let pre = pre.context("it imports something that this host lacks; it may need a later gitreins-host")?;
        let (v1_0, inquiry) = (v1_0::Exports::find(&pre, exports)?, InquiryExport::find(&pre, exports)?);
        Ok(Self { pre, v1_0, inquiry, only_1_0 })
    }

    pub fn roles(&self) -> Vec<Role> {
        self.v1_0.roles().chain(self.inquiry.as_ref().map(|_| Role::Inquiry)).collect()
    }

    pub fn describe(&self) -> Result<Description> {
        self.start(Facts::of_wording(&Subject::default()), None)?.describe()
    }

    fn start(&self, facts: SharedFacts, trace: Option<Trace>) -> Result<WasmInstance> {
        let mut store = State::store(self.pre.engine(), facts, trace);
        let (v1_0, inquiry) = limited(&mut store, |store| {
            let instance = self.pre.instantiate(&mut *store)?;
            let inquiry = self.inquiry.as_ref().map(|found| found.load(store, &instance)).transpose()?;
            Ok((self.v1_0.load(store, &instance, self.only_1_0)?, inquiry))
        })?;
        Ok(WasmInstance { store, v1_0, inquiry })
    }
}

impl policy::Component for Linked {
    fn instantiate(&self, facts: SharedFacts, trace: Option<Trace>) -> Result<Box<dyn Instance>> {
        Ok(Box::new(self.start(facts, trace)?))
    }
}
