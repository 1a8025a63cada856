//! The connections on which a worker sends to its neighbours.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use manyply_proto::{Duplex, KEEPALIVE, connect_to_peer, v1};
use manyply_search::runtime::lock;
use prost::Message;
use prost::bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;
use tokio::runtime::Handle;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::time::timeout;

use crate::io::Delivery;

/// The most links that are kept. A worker of the largest ring needs fewer than twenty.
const MOST_LINKS: usize = 64;
/// For entries, a link is full once this many messages wait behind this many bytes in the system's buffer.
/// Entries that come late are of little use, and hold up the manager's messages on the same wire.
const WAITING_MESSAGES: usize = 4;
const BUFFER_BYTES: u32 = 128 << 10;
/// A parcel is needed however late it comes, so a link has room for all the parcels of two steps.
const WAITING_PARCELS: usize = 1024;
/// A link that is down is dialled no more often than this, and only while it is wanted.
const REDIAL_PERIOD: Duration = Duration::from_secs(2);

struct Link {
    /// It is closed once the link has failed.
    messages: Sender<v1::PeerMessage>,
    was_admitted: Arc<AtomicBool>,
    dialled: Instant,
    used: Instant,
}

impl Link {
    fn is_up(&self) -> bool {
        self.was_admitted.load(Ordering::Relaxed) && !self.messages.is_closed()
    }
}

/// They close when this is dropped.
pub(crate) struct Links {
    runtime: Handle,
    /// This worker reaches its manager over TLS, and so sends nothing without it.
    needs_tls: bool,
    by_secret: Mutex<HashMap<Bytes, Link>>,
}

impl Links {
    /// No link yet. Their work is done on the present runtime.
    pub fn new(needs_tls: bool) -> Self {
        Self { runtime: Handle::current(), needs_tls, by_secret: Mutex::default() }
    }

    /// See [`WorkerIo::ensure_link`](crate::WorkerIo::ensure_link).
    pub fn ensure_link(&self, peer: &v1::Peer) -> bool {
        let (links, now) = (&mut *lock(&self.by_secret), Instant::now());
        let known = links.get_mut(&peer.secret);
        let is_new = known.is_none();
        if let Some(link) =
            known.filter(|link| !link.messages.is_closed() || now < link.dialled + REDIAL_PERIOD)
        {
            link.used = now;
            return link.is_up();
        }
        if is_new && links.len() >= MOST_LINKS {
            let oldest = links.values().map(|link| link.used).min();
            links.retain(|_, link| Some(link.used) != oldest);
        }
        let ((messages, waiting), was_admitted) = (channel(WAITING_PARCELS), Arc::default());
        let link =
            Link { messages, was_admitted: Arc::clone(&was_admitted), dialled: now, used: now };
        links.insert(peer.secret.clone(), link);
        let (peer, needs_tls) = (peer.clone(), self.needs_tls);
        self.runtime.spawn(async move {
            match timeout(KEEPALIVE, dial(&peer, needs_tls))
                .await
                .unwrap_or_else(|late| Err(late.into()))
            {
                Ok(stream) => {
                    was_admitted.store(true, Ordering::Relaxed);
                    // The manager hears that the link is down, and whether its worker is gone.
                    _ = keep_sending(stream, waiting).await;
                }
                Err(error) if is_new => tracing::warn!(
                    peer = peer.address, %error,
                    "cannot reach another worker, so what is for it goes through the manager"
                ),
                Err(_) => {}
            }
        });
        false
    }

    /// See [`WorkerIo::send_to_peer`](crate::WorkerIo::send_to_peer).
    pub fn send(&self, peer: &v1::Peer, message: v1::PeerMessage) -> Delivery {
        let links = lock(&self.by_secret);
        let Some(link) = links.get(&peer.secret).filter(|link| link.is_up()) else {
            return Delivery::LinkDown;
        };
        if message.parcels.is_none()
            && WAITING_PARCELS - link.messages.capacity() >= WAITING_MESSAGES
        {
            return Delivery::LinkFull;
        }
        match link.messages.try_send(message) {
            Ok(()) => Delivery::Queued,
            Err(TrySendError::Full(_)) => Delivery::LinkFull,
            Err(TrySendError::Closed(_)) => Delivery::LinkDown,
        }
    }
}

/// Connects to a peer, and waits until it has admitted this worker.
async fn dial(peer: &v1::Peer, needs_tls: bool) -> io::Result<Box<dyn Duplex>> {
    let address: SocketAddr = peer.address.parse().map_err(io::Error::other)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_send_buffer_size(BUFFER_BYTES)?;
    let stream = socket.connect(address).await?;
    stream.set_nodelay(true)?;
    let mut stream =
        if needs_tls { connect_to_peer(stream, &peer.public_key).await? } else { Box::new(stream) };
    stream.write_all(&peer.secret).await?;
    stream.flush().await?;
    stream.read_u8().await?;
    Ok(stream)
}

/// Sends the messages until there will be no more, or the peer is gone or has stopped reading.
async fn keep_sending(
    mut stream: Box<dyn Duplex>,
    mut waiting: Receiver<v1::PeerMessage>,
) -> io::Result<()> {
    loop {
        let message = tokio::select! {
            message = waiting.recv() => message,
            // The peer sends nothing, so a read ends only with the connection.
            _ = stream.read_u8() => None,
        };
        let Some(message) = message else { return Ok(()) };
        let mut frame = Vec::from((message.encoded_len() as u32).to_be_bytes());
        message.encode(&mut frame)?;
        let write = async { stream.write_all(&frame).await.and(stream.flush().await) };
        timeout(KEEPALIVE, write).await??;
    }
}
