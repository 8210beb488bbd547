//! The document of one snapshot, encoded once for all clients.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    sync::{Arc, Weak},
};

use flate2::{Compression, write::GzEncoder};
use hyper::body::Bytes;

use crate::{analysis::Analysis, document::Document};

#[derive(Clone)]
pub struct Encoded {
    analysis: Weak<Analysis>,
    pub plain: Bytes,
    pub gzip: Bytes,
    /// The ETag. It is a weak one, since it stands for both encodings.
    pub tag: String,
}

impl Encoded {
    pub fn new(analysis: &Arc<Analysis>) -> io::Result<Self> {
        let mut plain = Vec::new();
        let document = Document::new(analysis, analysis.whole()).without_viewer();
        document.write_compact(&mut plain)?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::new(3));
        gzip.write_all(&plain)?;
        let mut hasher = DefaultHasher::new();
        plain.hash(&mut hasher);
        Ok(Self {
            analysis: Arc::downgrade(analysis),
            plain: plain.into(),
            gzip: gzip.finish()?.into(),
            tag: format!("W/\"{:016x}\"", hasher.finish()),
        })
    }

    pub fn is_of(&self, analysis: &Arc<Analysis>) -> bool {
        self.analysis.ptr_eq(&Arc::downgrade(analysis))
    }
}
