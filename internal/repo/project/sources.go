package project

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/workspace"
)

// sourcePatterns match the files in which projects say how they are checked, the most telling first.
var sourcePatterns = []string{
	"{AGENTS,CLAUDE}.md",
	"{.pre-commit-config.y*ml,*lefthook.y*ml}",
	"{.husky,.githooks}/*",
	"{*[Mm]akefile,[Jj]ustfile,Taskfile*,Rakefile,*mise.toml,tox.ini,noxfile.py}",
	"{package.json,deno.json*,pyproject.toml,setup.cfg,composer.json,Cargo.toml,go.mod,pom.xml,build.gradle*,CMakeLists.txt}",
	"{.github,.gitea,.forgejo}/workflows/*",
	"{.gitlab-ci.yml,.travis.yml,.woodpecker.y*ml,*-pipelines.yml,Jenkinsfile}",
	"{.circleci,.buildkite,.ci,ci}/*",
	"{,script/,scripts/,hack/}{test,lint,check,ci,fmt,format,verify}{,*.sh}",
}

// checksChanges matches a workflow that runs on changes, unlike one for releases, tags, issues or a schedule.
var checksChanges = lazy.Regexp(`\b(?:pull_request|workflow_call|merge_group|branches)\b|\bon["']?:.*\bpush\b|\bpush:\s+(?:[^t\s]|$)`)

// readSources returns the files that a repository's checks are learnt from, and a digest of their names and content.
func readSources(repo *workspace.Repo) (names []string, digest string) {
	const maxSize = 1 << 20
	hash := sha256.New()
	for _, pattern := range sourcePatterns {
		matches, _ := doublestar.Glob(os.DirFS(repo.Dir()), pattern) // the patterns are valid
		for _, name := range matches {
			content := disk.Head(filepath.Join(repo.Dir(), name), maxSize, 0)
			isOtherWorkflow := strings.Contains(name, "/workflows/") && !checksChanges().Match(content)
			if content != nil && !isOtherWorkflow && !repo.Withheld().Refuses(name) {
				names = append(names, name)
				fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(content))
			}
		}
	}
	return names, fmt.Sprintf("%.8x", hash.Sum(nil))
}
