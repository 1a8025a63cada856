//! Dialling a manager.

use std::error::Error;
use std::time::Duration;

use manyply_common::text::printable;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

use crate::Token;

/// A traced result is the largest message.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;
/// How often a silent peer is pinged, and how long it has to answer.
pub const KEEPALIVE: Duration = Duration::from_secs(4);

/// A connection whose every call carries the token, if there is one.
pub type Authorized = InterceptedService<Channel, Credentials>;

#[derive(Clone, Debug)]
pub struct Credentials(Option<Token>);

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(token) = &self.0 {
            token.attach(&mut request);
        }
        Ok(request)
    }
}

/// Connects to the manager at `HOST:PORT`.
pub async fn dial(
    address: &str,
    token: Option<Token>,
) -> Result<Authorized, tonic::transport::Error> {
    let endpoint = Endpoint::from_shared(format!("http://{address}"))?
        .tcp_nodelay(true)
        .connect_timeout(KEEPALIVE)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE);
    Ok(InterceptedService::new(endpoint.connect().await?, Credentials(token)))
}

/// The deepest cause of an error, since the layers above it say only "transport error".
pub fn describe(error: &(dyn Error + 'static)) -> String {
    let cause = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    printable(
        &cause
            .downcast_ref::<Status>()
            .map_or_else(|| cause.to_string(), |status| status.message().to_owned()),
    )
}
