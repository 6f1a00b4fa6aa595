//! What a recogniser says of a line.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Noise {
    pub rule: &'static str,
    pub class: Class,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// The runner itself says that the test passed, whatever its name says.
    Passed,
    /// A test starts. The last such line stays when the test goes on to print something.
    Started,
    /// Bookkeeping around passing tests.
    TestDetail,
    /// A step of an installer. As with `Started`, the last one says whose output follows.
    Install,
    /// A step of a build, likewise.
    Build,
    /// A line of a build log that explains nothing after it.
    Spacer,
    /// What a passing test printed.
    Output,
    /// Evidence that a passing test printed, word for word as an earlier one did.
    Echo,
    /// A line of a log that differs from others only in numbers or ids.
    Similar,
    Meter,
    Frame,
    Repeat,
}

impl Class {
    pub fn by(self, rule: &'static str) -> Noise {
        Noise { rule, class: self }
    }

    pub fn introduces(self) -> bool {
        matches!(self, Self::Started | Self::Install | Self::Build)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Passed | Self::TestDetail => "passing tests",
            Self::Started => "test starts",
            Self::Install => "dependency install",
            Self::Build | Self::Spacer => "build progress",
            Self::Output => "output of passing tests",
            Self::Similar => "log lines like others but for numbers or ids",
            Self::Meter => "progress meters",
            Self::Frame => "library or repeated stack frames",
            Self::Repeat | Self::Echo => "repeats of earlier lines",
        }
    }
}
