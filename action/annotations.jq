# The workflow commands for $verdict, which holds the output of `judge --json` or nothing, for $findings, which holds
# its code quality report, and for the judge's $log.

def data: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
def property: data | gsub(":"; "%3A") | gsub(","; "%2C");

def place: if .path == "." then "" else "file=\(.path | property),line=\(.lines.begin),endLine=\(.lines.end)," end;
def annotation(level; title; place): "::\(level) \(place)title=\(title | property)::\(data)";

if $verdict == [] then
  $log | rtrimstr("\n") | annotation("error"; "Not judged"; "")
else
  ($findings[0][] | . as $finding | .description
    | annotation("error"; $finding.check_name | ltrimstr("gitreins-host: "); $finding.location | place)),
  (($verdict[0].warnings[], ($log | split("\n")[] | capture("^warning: .*?\\.(json|md): (?<what>.* left out.*)").what)) | annotation("warning"; "gitreins-host"; ""))
end
