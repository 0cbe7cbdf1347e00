//! Serves a page's routes behind the guard.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;

use super::guard::{self, Guard, Role, Secrets};

/// These read the database and decode pictures.
const WORKER_THREADS: usize = 16;

pub struct Server {
    routes: Router,
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Away from loopback, a token is made up if none is given.
    pub fn new(routes: Router, address: SocketAddr, secrets: Secrets) -> Result<Self> {
        let listener = TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; give another --listen"))?;
        listener.set_nonblocking(true)?;
        Ok(Server { routes, guard: Guard::new(listener.local_addr()?, secrets)?, listener })
    }

    pub fn url(&self) -> String {
        self.guard.url(Role::Team)
    }

    pub fn operators_url(&self) -> String {
        self.guard.url(Role::Operator)
    }

    pub fn port(&self) -> Result<u16> {
        Ok(self.listener.local_addr()?.port())
    }

    /// Runs it on a thread of its own. Receiving alerts matters more than the page, and goes on without it.
    pub fn run_beside(self) {
        std::thread::spawn(|| {
            self.run().inspect_err(|error| tracing::error!("the page has stopped: {error:#}"))
        });
    }

    /// Runs until the process is ended. Every verdict is on disk before it is answered.
    pub fn run(self) -> Result<()> {
        self.run_until(std::future::pending())
    }

    pub fn run_until(self, end: impl Future<Output = ()> + Send + 'static) -> Result<()> {
        let guard = axum::middleware::from_fn_with_state(Arc::new(self.guard), guard::check);
        let routes = self.routes.layer(guard);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(WORKER_THREADS)
            .build()?;
        Ok(runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes)
                .with_graceful_shutdown(end)
                .await
        })?)
    }
}
