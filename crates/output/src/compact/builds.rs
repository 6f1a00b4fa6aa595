//! Lines with which build tools announce a step. Results and diagnostics are not among them.

use super::noise::Class::{Build, Meter, Spacer};
use super::noise::Noise;
use super::shape::{fits, fits_any};

/// `line` is trimmed, and `first` is its first word.
pub(super) fn recognise(line: &str, first: &str) -> Option<Noise> {
    Some(match first {
        "Compiling" | "Checking" | "Fresh" | "Documenting" if fits_any(line, "* * v*|* * v* (*)") => {
            Build.by("cargo.build")
        }
        "Running" if is_compiler_call(line) => Build.by("cargo.build"),
        "Downloading" | "Downloaded" if is_maven_transfer(line) => Build.by("maven.download"),
        "Progress" if fits(line, "Progress (#): ...") => Meter.by("maven.download"),
        "[INFO]" => return maven(line.get(first.len()..)?.trim_ascii_start()),
        ">" if fits_any(
            line,
            "> Task :*|> Task :* UP-TO-DATE|> Task :* NO-SOURCE|> Task :* FROM-CACHE|> Task :* SKIPPED",
        ) =>
        {
            Build.by("gradle.task")
        }
        "Download" if fits(line, "Download http*") => Build.by("gradle.download"),
        "Resolve" | "Caching" | "Skipping" | "Task" | "Build" if fits_any(line, GRADLE_INFO) => Build.by("gradle.task"),
        _ if first.starts_with(':') && line.ends_with("]) started.") => Build.by("gradle.task"),
        "CC" | "CXX" | "AR" | "LD" | "CCLD" | "CXXLD" if fits(line, "* *") && line.contains('.') => {
            Build.by("make.step")
        }
        "checking" if line.contains("... ") && line.ends_with(" yes") => Build.by("configure.check"),
        "--" if fits_any(line, CMAKE_CHECKS) => Build.by("configure.check"),
        "gcc" | "g++" | "cc" | "c++" | "clang" | "clang++" | "libtool:" if line.contains(" -c ") => {
            Build.by("make.step")
        }
        "Restored" if fits(line, "Restored *proj (in # *).") => Build.by("dotnet.restore"),
        "Compiling" if fits_any(line, "Compiling # file (.*)|Compiling # files (.*)") => Build.by("mix.build"),
        "Generated" if fits(line, "Generated * app") => Build.by("mix.build"),
        "==>" if fits(line, "==> *") => Build.by("mix.build"),
        "Check" | "Download" if fits_any(line, "Check file:*|Download https://jsr.io*") => Build.by("deno.build"),
        "--->" | "Removing" if fits_any(line, DOCKER_CLASSIC) => Spacer.by("docker.status"),
        _ if first.starts_with('#') && fits(first.get(1..)?, "#") => return buildkit(line.get(first.len()..)?),
        _ if first.len() == LAYER_ID_LENGTH + 1 && first.ends_with(':') && fits_any(line, LAYER_STATES) => {
            Spacer.by("docker.status")
        }
        _ if first.starts_with('[') && is_counted_step(line) => Build.by("cmake-ninja.step"),
        _ => return None,
    })
}

const CMAKE_CHECKS: &str = "-- Looking for ...|-- Performing Test ...|-- Detecting ...|-- Check for working ...";

const DOCKER_CLASSIC: &str = "---> *|---> Using cache|---> Running in *|---> Removed intermediate container *|\
    Removing intermediate container *";
const LAYER_ID_LENGTH: usize = 12;
const LAYER_STATES: &str = "* Pulling fs layer|* Waiting|* Verifying Checksum|* Download complete|* Pull complete|\
    * Already exists|* Preparing|* Pushed|* Layer already exists";

/// What follows a step's number in BuildKit's plain progress. The image's name and digest are results, and stay.
fn buildkit(status: &str) -> Option<Noise> {
    const STATES: &str = "DONE #s|CACHED|sha256:* ...|extracting sha256:* ...|resolve * ...|transferring * ...|\
        exporting layers ...|exporting config ...|exporting attestation ...|preparing layers ...|unpacking to ...";
    let status = status.trim_ascii_start();
    if status.starts_with('[') {
        return Some(Build.by("docker.step"));
    }
    (status == "..." || fits_any(status, STATES)).then_some(Spacer.by("docker.status"))
}

const GRADLE_INFO: &str = "Resolve mutations for :* ...|Caching disabled for task '*' because:|Build cache is disabled|\
    Skipping task '*' as it is up-to-date.|Skipping task '*' as it has no ...";

fn is_compiler_call(line: &str) -> bool {
    line.starts_with("Running `")
        && line.ends_with('`')
        && (line.contains(" --crate-name ") || line.ends_with("build-script-build`"))
}

fn is_maven_transfer(line: &str) -> bool {
    fits_any(line, "Downloading from *: *|Downloaded from *: * (# * at # */s)|Downloaded from *: * (# *)")
}

fn maven(message: &str) -> Option<Noise> {
    const STEPS: &str = "--- * (*) @ * ---|Copying # resource|Copying # resources|Copying # * from * to *|\
        Compiling # source * to *|Compiling # source * with javac ...|Changes detected - recompiling the module!|\
        Recompiling the module because of ...|Nothing to compile - all classes are ...|\
        skip non existing resourceDirectory *|Using '*' encoding to copy filtered ...|No sources to compile|\
        Installing * to *|Deleting *|from *pom.xml";
    if is_maven_transfer(message) {
        return Some(Build.by("maven.download"));
    }
    if message.is_empty() {
        return Some(Spacer.by("maven.step"));
    }
    fits_any(message, STEPS).then_some(Build.by("maven.step"))
}

/// `[ 42%] Building C object a.o` and `[3/40] Linking CXX executable shop`.
fn is_counted_step(line: &str) -> bool {
    const STEPS: &str = "Building * object *|Linking * executable *|Linking * * library *|Built target *|Generating *|\
        Compiling * object *|Linking target *|Compiling *|CC *|CXX *";
    let parts = line.strip_prefix('[').and_then(|line| line.split_once("] "));
    parts.is_some_and(|(count, step)| {
        (fits(count, "#%") || (count.contains('/') && fits(count, "#"))) && fits_any(step, STEPS)
    })
}
