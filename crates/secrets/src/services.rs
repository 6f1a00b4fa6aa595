//! Keys that have no marker and stand under nothing but their service's name: `deepgram = "..."`.

use crate::alphabet::{before, is_blank, is_quote, is_url_safe, part, run_start};
use crate::words::is_among;

/// Services whose keys are plain letters and digits. Those whose names also stand before commits and digests, such as
/// code hosts and registries, are left out.
const SERVICES: &str = "abuseipdb accuweather algolia alphavantage amplitude asana assemblyai beamer bitly bugsnag \
    censys clarifai clearbit codecov cohere coinmarketcap coveralls datadog deepgram deepl etherscan fastly finnhub \
    freshdesk giphy greptile gumroad infura ipinfo ipstack lastfm mailjet mapquest mistral mixpanel newsapi \
    newyorktimes nytimes omdb opencage openweather openweathermap opsgenie owm pexels pushover pyowm rapidapi rollbar \
    serpapi shodan sonar sonarcloud sonarqube tmdb tomtom unsplash virustotal wandb weatherapi zendesk";
/// Words that may follow the service's name.
const ENDINGS: &str = "api private login";
const LONGEST_NAME: usize = 32;
const LONGEST_SEPARATOR: usize = 8;

/// Whether a service's name is assigned the value that starts at `value`.
pub(crate) fn is_assigned_to_service(text: &[u8], value: usize) -> bool {
    let is_sign = |b: &u8| b"=:,".contains(b);
    let end = run_start(text, value, LONGEST_SEPARATOR, |b| is_blank(b) || is_quote(b) || is_sign(&b));
    let separator = part(text, end..value);
    // After a comma, only a literal is an argument and not the next column.
    if !separator.iter().any(is_sign) || (separator.contains(&b',') && !is_quote(before(text, value))) {
        return false;
    }
    let start = run_start(text, end, LONGEST_NAME, |b| is_url_safe(b) || b == b'.');
    let name = part(text, start..end);
    // Java's `-Dname=value`.
    let name = name.strip_prefix(b"-D").unwrap_or(name);
    let letters: Vec<_> = name.iter().filter(|b| b.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect();
    let shortened = ENDINGS.split(' ').filter_map(|ending| letters.strip_suffix(ending.as_bytes()));
    shortened.chain([letters.as_slice()]).any(|service| is_among!(service, SERVICES))
}
