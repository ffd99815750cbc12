//! A connection to one Redis or to a cluster, whichever the URL turns out to name.

use futures_util::future::try_join_all;
use redis::{
    AsyncConnectionConfig, Client, Cmd, FromRedisValue, InfoDict, Pipeline, RedisFuture,
    RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
};

use crate::secret::hash;

#[derive(Clone)]
pub enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Connection {
    pub async fn open(client: &Client) -> RedisResult<Self> {
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let mut node = client.get_multiplexed_async_connection_with_config(&config).await?;
        let info: InfoDict = redis::cmd("INFO").query_async(&mut node).await?;
        // Some hosted clusters say so only in their mode.
        if info.get("cluster_enabled") != Some(1) && !has_mode(&info, "cluster") {
            return Ok(Self::Single(node));
        }
        // A retry could run an increment twice. A moved slot still refreshes the client's map.
        let cluster = ClusterClient::builder([client.get_connection_info().clone()]).retries(0);
        Ok(Self::Cluster(cluster.build()?.get_async_connection().await?))
    }

    /// Sends the commands together. A cluster takes no pipeline whose keys lie on different nodes.
    pub async fn run_all<T: FromRedisValue>(&mut self, commands: Vec<Cmd>) -> RedisResult<Vec<T>> {
        if let Self::Single(node) = self {
            let mut pipeline = Pipeline::with_capacity(commands.len());
            commands.into_iter().for_each(|command| _ = pipeline.add_command(command));
            return pipeline.query_async(node).await;
        }
        let run = |command: Cmd| {
            let mut cluster = self.clone();
            async move { command.query_async(&mut cluster).await }
        };
        try_join_all(commands.into_iter().map(run)).await
    }

    /// A name that changes whenever Redis may have gone back to older data, which is at a restart
    /// or a failover. Fails for a server that takes no writes, so that another is looked for.
    pub async fn run_id(&mut self) -> RedisResult<String> {
        let info = redis::cmd("INFO");
        let nodes: Vec<InfoDict> = match self {
            Self::Single(node) => vec![check_is_primary(info.query_async(node).await?)?],
            Self::Cluster(cluster) => {
                let by_address: Vec<(String, InfoDict)> = info.query_async(cluster).await?;
                by_address.into_iter().map(|(_, node)| node).collect()
            }
        };
        let ids = nodes.iter().flat_map(|node| [node.get("run_id"), node.get("master_replid")]);
        let mut ids: Vec<String> = ids.flatten().collect();
        ids.sort();
        Ok(hash(&ids.concat())[..16].into())
    }
}

fn says(info: &InfoDict, field: &str, value: &str) -> bool {
    info.get::<String>(field).is_some_and(|it| it == value)
}

/// Valkey has the second name.
fn has_mode(info: &InfoDict, mode: &str) -> bool {
    says(info, "redis_mode", mode) || says(info, "server_mode", mode)
}

fn check_is_primary(info: InfoDict) -> RedisResult<InfoDict> {
    let fault = if has_mode(&info, "sentinel") {
        "this address is a Sentinel's: give --redis the addresses of the primary and its replicas"
    } else if says(&info, "role", "slave") {
        "this Redis is a replica: give --redis an address that follows the primary, or all addresses"
    } else {
        return Ok(info);
    };
    Err(std::io::Error::other(fault).into())
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Single(node) => node.req_packed_command(command),
            Self::Cluster(cluster) => cluster.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Single(node) => node.req_packed_commands(pipeline, offset, count),
            Self::Cluster(cluster) => cluster.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Single(node) => node.get_db(),
            Self::Cluster(cluster) => cluster.get_db(),
        }
    }
}
