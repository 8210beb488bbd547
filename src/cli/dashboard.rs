use super::{Context, Outcome, args::Range};
pub async fn live(context: Context, partition: Option<String>) -> Outcome {
    super::overview::run(context, partition).await
}
pub async fn replay(context: Context, range: Range) -> Outcome {
    super::history::run(context, range, false).await
}
