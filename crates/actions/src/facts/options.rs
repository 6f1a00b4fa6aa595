//! The options with which programs choose their target.

/// Something that a program takes from an option, its environment or its configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    GitDir,
    GitBranch,
    /// As an option, the remote that is named. As a switch, `NAME URL`.
    GitRemote,
    /// A repository that the command makes.
    GitRepository,
    KubeConfig,
    KubeContext,
    KubeNamespace,
    KubeCluster,
    KubeServer,
    AwsProfile,
    AwsRegion,
    GcpConfiguration,
    GcpFlagsFile,
    GcpProject,
    AzureSubscription,
    TerraformWorkspace,
    DockerConfig,
    DockerContext,
    DockerHost,
    PostgresHost,
    PostgresDatabase,
    MysqlHost,
}

/// Programs that take kubectl's own options.
const LIKE_KUBECTL: &str = "kubectl k9s stern flux istioctl linkerd cilium argo kn tkn kubeseal tilt virtctl cmctl";
const LIKE_HELM: &str = "helm helmfile skaffold argocd";
const DOCKER: &str = "docker docker-compose";
const POSTGRES: &str =
    "psql pgcli pg_dump pg_dumpall pg_restore createdb dropdb createuser dropuser vacuumdb reindexdb";

/// Programs, the spellings of their option, and what it sets.
const OPTIONS: &[(&str, &str, Setting)] = &[
    ("git", "--git-dir", Setting::GitDir),
    (LIKE_KUBECTL, "--context", Setting::KubeContext),
    (LIKE_KUBECTL, "--kubeconfig", Setting::KubeConfig),
    (LIKE_KUBECTL, "--cluster", Setting::KubeCluster),
    ("kubectl", "--server -s", Setting::KubeServer),
    ("kubectl helm stern k9s", "--namespace -n", Setting::KubeNamespace),
    (LIKE_HELM, "--kube-context", Setting::KubeContext),
    (LIKE_HELM, "--kubeconfig", Setting::KubeConfig),
    ("helm", "--kube-apiserver", Setting::KubeServer),
    ("velero", "--kubecontext", Setting::KubeContext),
    ("kapp", "--kubeconfig-context", Setting::KubeContext),
    ("velero kapp", "--kubeconfig", Setting::KubeConfig),
    ("aws cdk aws-cdk sam sst eb", "--profile", Setting::AwsProfile),
    ("eksctl", "--profile -p", Setting::AwsProfile),
    ("serverless sls", "--aws-profile", Setting::AwsProfile),
    ("aws", "--region", Setting::AwsRegion),
    ("gcloud", "--project", Setting::GcpProject),
    ("gcloud", "--configuration", Setting::GcpConfiguration),
    ("gcloud", "--flags-file", Setting::GcpFlagsFile),
    ("bq", "--project_id", Setting::GcpProject),
    ("az", "--subscription", Setting::AzureSubscription),
    (DOCKER, "--context -c", Setting::DockerContext),
    (DOCKER, "--connection", Setting::DockerContext),
    (DOCKER, "--config", Setting::DockerConfig),
    (DOCKER, "--host -H", Setting::DockerHost),
    (POSTGRES, "--host -h", Setting::PostgresHost),
    ("psql pgcli pg_dump", "--dbname -d", Setting::PostgresDatabase),
    ("mysql mysqldump mysqladmin mysqlimport", "--host -h", Setting::MysqlHost),
];

/// The program's options, each by its spellings.
pub fn options_of(program: &str) -> impl Iterator<Item = (&'static str, Setting)> {
    let own = OPTIONS.iter().filter(move |(programs, ..)| programs.split([' ']).any(|name| name == program));
    own.map(|&(_, spellings, setting)| (spellings, setting))
}

/// `option` is any spelling, with or without dashes.
pub fn setting_of(program: &str, option: &str) -> Option<Setting> {
    let option = option.trim_start_matches('-');
    let is_named = |spellings: &str| spellings.split(' ').any(|one| one.trim_start_matches('-') == option);
    options_of(program).find(|(spellings, _)| is_named(spellings)).map(|(_, setting)| setting)
}
