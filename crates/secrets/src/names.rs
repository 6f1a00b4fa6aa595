//! Names of variables, keys and options that say that their value is secret.

/// Whether a variable, key, header or option of this name holds a secret: `DB_PASSWORD`, `apiKey`, `x-auth-token`.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    ["password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey"]
        .iter()
        .any(|word| name.ends_with(word))
}
