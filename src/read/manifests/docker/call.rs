//! One command of a `RUN`: which program it calls, and which Python that belongs to.

/// These run the words that follow them.
const WRAPPERS: [&str; 5] = ["sudo", "env", "exec", "time", "export"];

pub struct Call<'a> {
    /// The variables that are set for it.
    pub settings: Vec<(&'a str, &'a str)>,
    /// From the program on.
    pub words: &'a [String],
}

impl<'a> Call<'a> {
    pub fn of(words: &'a [String]) -> Self {
        let leads = |word: &&String| word.contains('=') || word.starts_with('-') || WRAPPERS.contains(&word.as_str());
        let (leading, words) = words.split_at(words.iter().take_while(leads).count());
        Self { settings: leading.iter().filter_map(|word| word.split_once('=')).collect(), words }
    }

    /// The program's name, or that of the script which a shell is given.
    pub fn program(&self) -> &'a str {
        self.words.iter().map(|word| base_name(word)).find(|name| !is_shell(name)).unwrap_or_default()
    }

    /// What `bash -c` is given.
    pub fn script(&self) -> Option<&'a str> {
        let rest = &self.words[self.words.iter().position(|word| is_shell(base_name(word)))?..];
        let asks = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
        rest.windows(2).find(|pair| asks(&pair[0])).map(|pair| pair[1].as_str())
    }

    /// The words after one of `verbs`, where that follows one of `tools` with any version in its name.
    pub fn after(&self, tools: &[&str], verbs: &[&str]) -> Option<&'a [String]> {
        let is_tool = |word: &String| tools.contains(&base_name(word).trim_end_matches(is_of_version));
        let rest = &self.words[self.words.iter().position(is_tool)?..];
        Some(&rest[rest.iter().position(|word| verbs.contains(&word.as_str()))? + 1..])
    }

    pub fn has(&self, name: &str) -> bool {
        self.words.iter().any(|word| base_name(word) == name)
    }

    pub fn value_of(&self, options: &[&str]) -> Option<&'a str> {
        self.words.iter().enumerate().find_map(|(at, word)| match word.split_once('=') {
            Some((option, value)) => options.contains(&option).then_some(value),
            None => self.words.get(at + 1).filter(|_| options.contains(&word.as_str())).map(String::as_str),
        })
    }

    /// What tells the place that it installs into from others; empty for the one on `PATH`.
    pub fn destination(&self) -> String {
        let folder = self.words.first().and_then(|word| word.rsplit_once('/')).map(|(folder, _)| folder);
        let option = self.value_of(&["-n", "--name", "-p", "--python", "--prefix", "-t", "--target"]);
        let minor = self.python().map(|minor| minor.to_string());
        [folder, option, minor.as_deref()].into_iter().flatten().collect()
    }

    /// The 10 of `python3.10` or `pip3.10`.
    pub fn python(&self) -> Option<u64> {
        python_minor(self.program().strip_prefix("python").or(self.program().strip_prefix("pip"))?)
    }
}

/// The 10 of `3.10` or `3.10.4`.
pub fn python_minor(version: &str) -> Option<u64> {
    version.strip_prefix("3.")?.split('.').next()?.parse().ok()
}

fn base_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or_default()
}

fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash")
}

fn is_of_version(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}
