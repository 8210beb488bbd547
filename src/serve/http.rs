//! Builds replies, and reads the headers of requests.

use http_body_util::Full;
use hyper::{
    Response, StatusCode,
    body::Bytes,
    header::{self, HeaderName, HeaderValue},
    http::request::Parts,
};

pub type Reply = Response<Full<Bytes>>;

pub fn reply(status: StatusCode, content_type: &str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    *reply.status_mut() = status;
    set_header(&mut reply, header::CONTENT_TYPE, content_type);
    set_header(&mut reply, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    set_header(&mut reply, header::CACHE_CONTROL, "no-cache");
    reply
}

/// A reply of one line of plain text.
pub fn text_reply(status: StatusCode, line: &str) -> Reply {
    reply(status, "text/plain; charset=utf-8", format!("{line}\n"))
}

/// Sets a header, with spaces for the characters that a header cannot hold.
pub fn set_header(reply: &mut Reply, name: HeaderName, value: &str) {
    let visible = value.replace(|c: char| !c.is_ascii_graphic(), " ");
    if let Ok(value) = HeaderValue::try_from(visible) {
        reply.headers_mut().insert(name, value);
    }
}

/// The comma-separated entries of a request header.
fn entries(request: &Parts, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = request.headers.get_all(name).into_iter();
    let texts = values.filter_map(|value| value.to_str().ok());
    texts.flat_map(|text| text.split(',')).map(str::trim)
}

pub fn accepts_gzip(request: &Parts) -> bool {
    entries(request, header::ACCEPT_ENCODING).any(|entry| {
        let (coding, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let is_refused = weight.trim().trim_start_matches("q=").parse() == Ok(0.0);
        coding.trim().eq_ignore_ascii_case("gzip") && !is_refused
    })
}

/// Whether the client says that it already has the body whose ETag is `tag`.
pub fn already_has(request: &Parts, tag: &str) -> bool {
    let tag = tag.trim_start_matches("W/");
    entries(request, header::IF_NONE_MATCH)
        .any(|held| held == "*" || held.trim_start_matches("W/") == tag)
}
