//! `--web`: where the live page is served.

use std::path::PathBuf;

use clap::Args;

use super::access;

const HEADING: &str = "Live page";

/// The address of the page.
#[derive(Args, Clone, Debug, Default)]
pub struct WebOptions {
    /// Serve a live page here. Port 0 picks a free one. Beyond loopback it needs a token
    #[arg(long, value_name = "HOST:PORT", value_parser = access::address, help_heading = HEADING)]
    pub web: Option<String>,
    /// Write the page's URL to this file
    #[arg(long, value_name = "FILE", requires = "web", help_heading = HEADING)]
    pub web_address_file: Option<PathBuf>,
    /// Another name by which browsers reach the page, as through a proxy
    #[arg(long, value_name = "NAME", requires = "web", help_heading = HEADING)]
    pub web_host: Vec<String>,
}

impl WebOptions {
    /// The options of `launch` where they ask for a page, and else these.
    pub fn under<'a>(&'a self, of_launch: Option<&'a Self>) -> &'a Self {
        of_launch.filter(|options| options.web.is_some()).unwrap_or(self)
    }
}
