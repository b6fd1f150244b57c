//! Constant answers for the WASI imports that language runtimes make unasked.
//!
//! There is no environment, the clocks stand at zero, random numbers are fixed, standard input is at its end,
//! and output goes to a small buffer. Files, sockets and everything else are refused when a policy loads.

use wasmtime::component::types::{ComponentInstance, ComponentItem};
use wasmtime::component::{Linker, Resource, ResourceType, Val};
use wasmtime::{Engine, Result, StoreContextMut, bail};

use crate::state::State;

const HARMLESS: [&str; 4] = ["wasi:cli/", "wasi:io/", "wasi:clocks/", "wasi:random/"];

/// Bytes that a stream takes in one write, and the most random bytes given at once.
const CHUNK: u64 = 4096;

/// Stands for every WASI resource, since none of them holds anything.
struct Nothing;

pub fn is_harmless(interface: &str) -> bool {
    HARMLESS.iter().any(|package| interface.starts_with(package))
}

/// Defines whatever the component imports from `interface`, in whichever WASI 0.2 version it names.
pub fn define(linker: &mut Linker<State>, engine: &Engine, interface: &str, wanted: &ComponentInstance) -> Result<()> {
    let mut instance = linker.instance(interface)?;
    for (name, item) in wanted.exports(engine) {
        match item.ty {
            ComponentItem::Resource(_) => instance.resource(name, ResourceType::host::<Nothing>(), |_, _| Ok(()))?,
            ComponentItem::ComponentFunc(_) => {
                let function = name.to_owned();
                let package = interface.to_owned();
                instance.func_new(name, move |store, _, arguments, results| {
                    let answer = answer(store, &package, &function, arguments)?;
                    if let Some(result) = results.first_mut() {
                        *result = answer;
                    }
                    Ok(())
                })?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn answer(mut store: StoreContextMut<State>, interface: &str, function: &str, arguments: &[Val]) -> Result<Val> {
    store.data_mut().charge(CHUNK)?;
    for argument in arguments {
        if let Val::Resource(borrowed) = argument {
            borrowed.resource_drop(&mut store)?;
        }
    }
    let done = Val::Result(Ok(None));
    let zero_time = || Val::Record(vec![("seconds".into(), Val::U64(0)), ("nanoseconds".into(), Val::U32(0))]);
    Ok(match (function.rsplit('.').next().unwrap_or(function), arguments) {
        ("get-environment" | "get-arguments", _) => Val::List(Vec::new()),
        ("initial-cwd" | "get-terminal-stdin" | "get-terminal-stdout" | "get-terminal-stderr", _) => Val::Option(None),
        ("get-stdin" | "get-stdout" | "get-stderr" | "subscribe" | "subscribe-duration" | "subscribe-instant", _) => {
            Val::Resource(Resource::<Nothing>::new_own(0).try_into_resource_any(&mut store)?)
        }
        ("now" | "resolution", _) if interface.contains("wall-clock") => zero_time(),
        ("now" | "resolution" | "get-random-u64" | "get-insecure-random-u64", _) => Val::U64(0),
        ("insecure-seed", _) => Val::Tuple(vec![Val::U64(0), Val::U64(0)]),
        ("get-random-bytes" | "get-insecure-random-bytes", [Val::U64(length @ ..=CHUNK)]) => {
            Val::List(vec![Val::U8(0); *length as usize])
        }
        ("check-write", _) => Val::Result(Ok(Some(Box::new(Val::U64(CHUNK))))),
        ("write" | "blocking-write-and-flush", [_, Val::List(bytes)]) => {
            let bytes = bytes.iter().filter_map(|byte| if let Val::U8(byte) = byte { Some(*byte) } else { None });
            store.data_mut().print(bytes);
            done
        }
        ("flush" | "blocking-flush" | "block", _) => done,
        ("read" | "blocking-read", _) => Val::Result(Err(Some(Box::new(Val::Variant("closed".into(), None))))),
        ("ready", _) => Val::Bool(true),
        ("poll", [Val::List(waiting)]) => Val::List((0..waiting.len() as u32).map(Val::U32).collect()),
        ("exit" | "exit-with-code", _) => bail!("it called exit"),
        _ => bail!("it called {function} of {interface}, which policies may not use"),
    })
}
