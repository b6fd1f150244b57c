//! The models that a run may ask, by name. A connection is made on first use.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result};
use gitreins_core::model::DEFAULT_MODEL;

use crate::model::{Client, Endpoint, Prices};

pub(super) struct Models {
    endpoints: HashMap<String, Endpoint>,
    prices: Option<Prices>,
    clients: HashMap<String, Client>,
}

impl Models {
    pub fn new(default: Option<Endpoint>, prices: Option<Prices>) -> Self {
        let endpoints = default.into_iter().map(|endpoint| (DEFAULT_MODEL.into(), endpoint)).collect();
        Self { endpoints, prices, clients: HashMap::new() }
    }

    /// Whether this process has asked any of them.
    pub fn were_asked(&self) -> bool {
        !self.clients.is_empty()
    }

    pub fn client(&mut self, name: &str) -> Result<&mut Client> {
        let endpoint =
            self.endpoints.get(name).context("a policy left a criterion to the model, and none is configured")?;
        Ok(match self.clients.entry(name.into()) {
            Entry::Occupied(client) => client.into_mut(),
            Entry::Vacant(place) => place.insert(Client::new(endpoint.clone(), self.prices)?),
        })
    }
}
