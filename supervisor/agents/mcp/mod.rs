//! The MCP server: the commands as tools for an agent. The server only routes; a child process makes each call.

mod approval;
mod call_log;
mod calls;
mod drafts;
mod elicit;
mod judging;
mod outcome;
mod tools;
mod transport;
pub mod worker;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cdir_policies::Project;
use cdir_runner::Tier;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::scratch::is_inside_run;
use approval::Consent;
use call_log::Entry;
use calls::{Call, Trees};
use elicit::{Asked, Questions};
use outcome::Outcome;
use tools::{Arguments, Tool};
use worker::Job;

const HEARTBEAT: Duration = Duration::from_secs(5);
/// How long `run_poll` waits by default, and at most. Some clients allow a call only 60 s.
const POLL_MS: u64 = 20_000;
const LONGEST_POLL_MS: u64 = 50_000;

const INSTRUCTIONS: &str = "cdir checks a change against a lock: a goal, the files that may change, and promises. \
    Find the code with repo_map or search, then call lock_draft, lock_activate and run_locked, and read the report. \
    Work is done only when its verdict is verified. If the lock is too narrow, tell the person; do not work around it.";
const INSTRUCTIONS_INSIDE: &str = "You are working inside `cdir run`, under a lock that is already approved. status \
    says what is in scope, and verify checks your work so far. Edit files with your own tools.";

pub fn serve(root: Option<&Path>, tier: Option<Tier>) -> Result<()> {
    let server = Arc::new(Server {
        root: root.map(PathBuf::from),
        own: own_project(root).ok(),
        tier,
        trees: Trees::default(),
        questions: Questions::default(),
    });
    let input = transport::listen();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let service = loop {
            match server.clone().serve(transport::Stdio::new(input.clone())).await {
                Ok(service) => break service,
                Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
                Err(error @ ServerInitializeError::TransportError { .. }) => return Err(error.into()),
                // A stray message before the handshake is no reason to leave.
                Err(_) => {}
            }
        };
        service.waiting().await?;
        server.trees.end_all().await;
        Ok(())
    })
}

/// Clients that know of no project start their servers in the home folder.
fn own_project(root: Option<&Path>) -> Result<Project> {
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    ensure!(
        root.is_some() || home.is_none() || env::current_dir().ok() != home,
        "the server was started in the home directory; pass `root`, the project's absolute path"
    );
    Ok(Project::find(root)?)
}

struct Server {
    root: Option<PathBuf>,
    /// Found once, so that no work can move the server into a project of its own making.
    own: Option<Project>,
    tier: Option<Tier>,
    trees: Trees,
    questions: Questions,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("codedirector", env!("CARGO_PKG_VERSION")))
            .with_instructions(if is_inside_run() { INSTRUCTIONS_INSIDE } else { INSTRUCTIONS })
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::listed()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Ok(tool) = request.name.parse::<Tool>() else {
            return Ok(Outcome::refusal(format!("unknown tool: {}", request.name)).into_result().into());
        };
        let mut entry = Entry::begin(tool);
        let answer = tokio::select! {
            biased;
            never = heartbeat(tool, &context) => match never {},
            answer = self.answer(tool, request, &context, &mut entry) => answer,
        };
        Ok(answer.unwrap_or_else(|error| entry.respond(Outcome::failure(tool, &error))))
    }
}

impl Server {
    async fn answer(
        &self,
        tool: Tool,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        entry: &mut Entry,
    ) -> Result<CallToolResponse> {
        let arguments = tool.arguments(request.arguments.clone().unwrap_or_default())?;
        let project = self.project(&arguments)?;
        entry.project = Some(project.clone());
        ensure!(
            !is_inside_run() || tool.only_reads() || tool == Tool::Verify,
            "this server runs inside `cdir run`, where it can change nothing. Edit the files that the lock allows with \
             your own tools, and call verify; for anything more, stop and tell the person"
        );
        if matches!(tool, Tool::RunPoll | Tool::RunCancel) {
            return self.poll(tool, &project, &arguments, context).await.map(|outcome| entry.respond(outcome));
        }
        let claim = self.trees.claim(&project)?;
        let mut job = Job {
            tool,
            is_own_project: self.own.as_ref() == Some(&project),
            project,
            arguments,
            tier: self.tier,
            consent: if elicit::is_possible(context) { Consent::ToBeAsked } else { Consent::NobodyToAsk },
        };
        if job.arguments.background {
            let call = self.trees.start(&job, claim, Some(entry.clone()))?;
            return Ok(entry.respond(call.so_far()));
        }
        if let Some(asked) = self.questions.answered(&request)? {
            job.consent = Consent::Given(asked);
        }
        loop {
            let mut outcome = attend(&self.trees.start(&job, claim.clone(), None)?, context).await;
            let Some(prompt) = outcome.question.take() else { return Ok(entry.respond(outcome)) };
            match self.questions.ask(prompt, context).await? {
                Asked::Yes(prompt) => job.consent = Consent::Given(prompt),
                Asked::Later(wanted) => return Ok(wanted),
            }
        }
    }

    fn project(&self, arguments: &Arguments) -> Result<Project> {
        match arguments.root.as_deref().filter(|root| !root.trim().is_empty()) {
            Some(root) => Ok(Project::find(Some(root.as_ref()))?),
            None => self.own.clone().map_or_else(|| own_project(self.root.as_deref()), Ok),
        }
    }

    async fn poll(
        &self,
        tool: Tool,
        project: &Project,
        arguments: &Arguments,
        context: &RequestContext<RoleServer>,
    ) -> Result<Outcome> {
        let call = self.trees.in_background(project).context(
            "this server has started nothing in the background in this work tree; report shows a lock's last run",
        )?;
        if tool == Tool::RunCancel {
            call.cancel();
        }
        let wait = Duration::from_millis(arguments.wait_ms.map_or(POLL_MS, |wait| wait as u64).min(LONGEST_POLL_MS));
        let ended = context.ct.run_until_cancelled(tokio::time::timeout(wait, call.outcome())).await;
        Ok(ended.and_then(Result::ok).unwrap_or_else(|| call.so_far()))
    }
}

/// Waits for the call, and ends it if the client cancels.
async fn attend(call: &Call, context: &RequestContext<RoleServer>) -> Outcome {
    if context.ct.run_until_cancelled(call.outcome()).await.is_none() {
        call.cancel();
    }
    call.outcome().await
}

/// Tells a client that asked for progress that the call is alive.
async fn heartbeat(tool: Tool, context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let started = Instant::now();
    while !context.ct.is_cancelled()
        && let Some(token) = context.meta.get_progress_token()
    {
        let elapsed = started.elapsed();
        let progress = ProgressNotificationParam::new(token, elapsed.as_secs_f64())
            .with_message(format!("{tool} has been running for {} s", elapsed.as_secs()));
        _ = context.peer.notify_progress(progress).await;
        tokio::time::sleep(HEARTBEAT).await;
    }
    std::future::pending().await
}
