# The workflow commands for $verdict, which holds the output of `judge --json` or nothing, and the judge's $log.

def data: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
def property: data | gsub(":"; "%3A") | gsub(","; "%2C");

# The first `path:line` in the evidence puts the annotation beside that line.
def place: first(capture("(^|[ `(])(?<file>[\\w.-][\\w./-]*\\.\\w+):(?<line>[0-9]+)")
  | "file=\(.file),line=\(.line),") // "";
def annotation(level; title; place): "::\(level) \(place)title=\(title | property)::\(data)";

if $verdict == [] then
  $log | rtrimstr("\n") | annotation("error"; "Not judged"; "")
else
  $verdict[0]
  | (.checks[] | select(.id | startswith("stage-")) | select(.passed == false and .id != "stage-tier2")
      | .id as $id | .summary | annotation("error"; "\($id) failed"; "")),
    (.violations[] | .rule as $rule | .detail | annotation("error"; "Rule \($rule) failed"; place)),
    (.items | to_entries[] | select(.value.status == "FAIL") | (.key + 1) as $number | .value | .detail as $detail
      | "\(.criterion)\n\(.detail)" | annotation("error"; "Criterion \($number) failed"; $detail | place)),
    (select(.result == "UNOBTAINED") | [.message, .next | strings] | join("\n") | annotation("error"; "No verdict"; "")),
    (.warnings[] | annotation("warning"; "gitreins-host"; ""))
end
