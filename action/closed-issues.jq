# The issues that the pull request's body closes, as lines of `OWNER/REPOSITORY NUMBER`.

def repository: "[A-Za-z0-9][\\w-]*/[\\w.-]*\\w";

[
  .body
  # GitHub reads no keyword in a comment or in code.
  | gsub("<!--[\\s\\S]*?-->|```[\\s\\S]*?```|`[^`\\n]*`"; " ")
  | split(env.GITHUB_SERVER_URL + "/") | join("")
  | capture(
      "\\b(close[sd]?|fix(e[sd])?|resolve[sd]?)[*_:]*\\s+[\\[<]?((?<short>\(repository))?#|(?<long>\(repository))/issues/)(?<number>[0-9]+)";
      "gi")
  | "\(.short // .long // env.GITHUB_REPOSITORY) \(.number)"
]
| reduce .[] as $issue ([]; if any(. == $issue) then . else . + [$issue] end)
| .[]
