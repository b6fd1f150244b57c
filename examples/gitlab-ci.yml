# Judges a merge request against its acceptance criteria, or those of the issues that it closes.
#
# Include this file, and give the job `judge` an image with gitreins-host, git and what the project's tests need.
# Set these CI/CD variables:
#   GITREINS_LLM_BASE_URL, GITREINS_LLM_MODEL, GITREINS_LLM_API_KEY (masked)
#   GITREINS_GITLAB_TOKEN   A token with the scope read_api, for issues and long descriptions.
#                           Limit it to the environment `gitreins-read`, so that the work's commands never see it.

# Runs none of the work's code.
read-merge-request:
  stage: test
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  image: alpine:3
  inherit:
    default: [tags]
  environment:
    name: gitreins-read
    action: verify
  variables:
    GIT_STRATEGY: none
  before_script:
    - apk add --no-cache curl jq
  script:
    - |
      stage=$(mktemp -d)
      get() {
        if [ -n "${GITREINS_GITLAB_TOKEN:-}" ]; then
          echo "PRIVATE-TOKEN: $GITREINS_GITLAB_TOKEN"
        else
          echo "JOB-TOKEN: $CI_JOB_TOKEN"
        fi | curl --fail --silent --show-error --retry 3 --max-time 60 --header @- --output "$stage/$1" \
          "$CI_API_V4_URL/projects/$2" 2>"$stage/error"
      }

      # GitLab cuts the variable at 2,700 characters, and a part of the criteria is never judged.
      jq -n '{description: (env.CI_MERGE_REQUEST_DESCRIPTION // "")}' >"$stage/request"
      if [ "${CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED:-}" != false ]; then
        if ! get request "$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID"; then
          echo "The description may be cut, and the API does not give it: $(cat "$stage/error")"
          echo "Set GITREINS_GITLAB_TOKEN, or shorten the description to 2,700 characters."
          exit 2
        fi
      fi

      # The issues after a closing keyword, as lines of `PROJECT NUMBER`.
      jq -r '
        "([\\w.-]+(/[\\w.-]+)*)?(#|/-/(issues|work_items)/)[0-9]+" as $issue
        | "clos(e[sd]?|ing)|fix(e[sd]|ing)?|resolv(e[sd]?|ing)|implement(s|ed|ing)?" as $keyword
        | [.description // ""
          | gsub("<!--[\\s\\S]*?-->|```[\\s\\S]*?```|`[^`\\n]*`"; " ") | split(env.CI_SERVER_URL + "/") | join("")
          | match("\\b(\($keyword)):? +((issues? +)?\($issue)( *,? +and +| *,? *))+"; "gi").string
          | match($issue; "g").string
          | capture("^(?<project>.*?)(#|/-/\\w+/)(?<number>[0-9]+)$")
          | env.CI_MERGE_REQUEST_PROJECT_PATH as $own
          | (if .project == "" then $own elif .project | contains("/") then .project
             else ($own | sub("[^/]*$"; "")) + .project end) + " " + .number]
        | unique[]' "$stage/request" >"$stage/references"
      while read -r project number; do
        reference="$project#$number"
        if get issue "$(echo "$project" | sed 's|/|%2F|g')/issues/$number"; then
          # A criterion can run a command, so only an issue by one of the project's developers gives any.
          author=NONE
          if get member "$CI_MERGE_REQUEST_PROJECT_ID/members/all/$(jq '.author.id | numbers' "$stage/issue")" &&
            jq -e '.access_level >= 30' "$stage/member" >/dev/null; then
            author=MEMBER
          fi
          jq --arg reference "$reference" --arg author "$author" \
            '{reference: $reference, title, description, author_association: $author}' "$stage/issue"
        else
          jq -n --arg reference "$reference" --arg error "$(tail -n 1 "$stage/error"). Set GITREINS_GITLAB_TOKEN" \
            '{reference: $reference, error: $error}'
        fi
      done <"$stage/references" >"$stage/issues"
      jq --slurpfile issues "$stage/issues" '{description, closes: $issues}' "$stage/request" >gitreins-merge-request.json
  artifacts:
    paths: [gitreins-merge-request.json]
    expire_in: 1 day

judge:
  stage: test
  needs: [read-merge-request]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: '0'
    GITREINS_SANDBOX: require
  script:
    - |
      if [ -n "${GITREINS_GITLAB_TOKEN:-}" ]; then
        echo "Limit the variable GITREINS_GITLAB_TOKEN to the environment gitreins-read: this job runs the work's code."
        exit 2
      fi
      # A file in the checkout would be a part of the work.
      out=$(mktemp -d)
      mv gitreins-merge-request.json "$out/merge-request.json"

      # A pipeline for merged results or a merge train has the target's newer commits too, and names their tip.
      code=0
      gitreins-host judge "mr-$CI_MERGE_REQUEST_IID" "--title=$CI_MERGE_REQUEST_TITLE" --from "$out/merge-request.json" \
        --or-no-task --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" \
        --junit "$out/junit.xml" --code-quality "$out/code-quality.json" --markdown "$out/verdict.md" || code=$?
      rm -rf gitreins-reports
      cp -R "$out" gitreins-reports
      exit "$code"
  artifacts:
    when: always
    paths: [gitreins-reports/]
    reports:
      junit: gitreins-reports/junit.xml
      codequality: gitreins-reports/code-quality.json
