//! Generated bindings: one world per role, so that a component exports only the roles that it fills.

#![allow(missing_docs, clippy::undocumented_unsafe_blocks)]

wit_bindgen::generate!({
    path: "wit",
    world: "base",
    additional_derives: [PartialEq],
    generate_unused_types: true,
    pub_export_macro: true,
    export_macro_name: "export_about",
});

macro_rules! role {
    ($module:ident, $world:literal, $export:literal) => {
        pub mod $module {
            wit_bindgen::generate!({
                path: "wit",
                world: $world,
                additional_derives: [PartialEq],
                pub_export_macro: true,
                export_macro_name: $export,
                with: { "gitreins:policy/types@1.0.0": crate::bindings::gitreins::policy::types },
            });
        }
    };
}

role!(criteria, "criteria-role", "export_criteria");
role!(budget, "budget-role", "export_budget");
role!(verdict, "verdict-role", "export_verdict");

/// The imports of version 1.1. A component imports only the functions that its code can reach.
pub mod more {
    wit_bindgen::generate!({
        path: ["wit", "wit/1.1"],
        world: "gitreins:policy/more-facts@1.1.0",
        additional_derives: [PartialEq],
        generate_unused_types: true,
        with: {
            "gitreins:policy/types@1.0.0": crate::bindings::gitreins::policy::types,
            "gitreins:policy/facts@1.0.0": crate::bindings::gitreins::policy::facts,
        },
    });
}

/// The imports of version 1.2.
pub mod v1_2 {
    wit_bindgen::generate!({
        path: ["wit", "wit/1.1", "wit/1.2"],
        world: "gitreins:policy/imports@1.2.0",
        additional_derives: [PartialEq],
        with: {
            "gitreins:policy/inquiry-types@1.1.0": crate::bindings::more::gitreins::policy1_1_0::inquiry_types,
            "gitreins:policy/types@1.0.0": crate::bindings::gitreins::policy::types,
            "gitreins:policy/facts@1.0.0": crate::bindings::gitreins::policy::facts,
            "gitreins:policy/inquiry-types@1.1.0": crate::bindings::more::gitreins::policy1_1_0::inquiry_types,
        },
    });
}

pub mod inquiry {
    wit_bindgen::generate!({
        path: ["wit", "wit/1.1", "wit/1.2"],
        world: "gitreins:policy/inquiry-role@1.2.0",
        additional_derives: [PartialEq],
        pub_export_macro: true,
        export_macro_name: "export_inquiry",
        with: {
            "gitreins:policy/types@1.0.0": crate::bindings::gitreins::policy::types,
            "gitreins:policy/facts@1.0.0": crate::bindings::gitreins::policy::facts,
            "gitreins:policy/inquiry-types@1.1.0": crate::bindings::more::gitreins::policy1_1_0::inquiry_types,
        },
    });
}
