package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v4"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

type workflowStep struct {
	Name, If, Run string
	Env           map[string]string
}

// replay runs the workflow's named steps as a runner would, in a fresh clone and with a fresh home.
// It returns the summary and whether the job passed.
func (w *world) replay(remote string, shard int) (summary string, passed bool) {
	w.t.Helper()
	var workflow struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	data, err := os.ReadFile("../../examples/github/queue.yml")
	if err != nil || yaml.Unmarshal(data, &workflow) != nil {
		w.t.Fatal("the workflow cannot be read: ", err)
	}
	expressions := strings.NewReplacer(
		"${{ matrix.shard }}", fmt.Sprint(shard), "${{ strategy.job-total }}", "2", "${{ inputs.budget }}", "20", "${{ inputs.list }}", "",
		"${{ secrets.ANTHROPIC_API_KEY }}", fakellm.AnthropicKey, "${{ secrets.OPENAI_API_KEY }}", fakellm.OpenAIKey,
	)
	runner := w.t.TempDir()
	w.Git("clone", "-q", remote, runner+"/project")
	passed = true
	for _, step := range workflow.Jobs["queue"].Steps {
		skipped := !passed && step.If != "always()"
		if step.Name == "" || skipped {
			continue
		}
		cmd := exec.CommandContext(w.t.Context(), "bash", "-e", "-c", step.Run)
		cmd.Dir = runner + "/project"
		cmd.Env = []string{
			"HOME=" + runner + "/home", "RUNNER_TEMP=" + runner, "GITHUB_STEP_SUMMARY=" + runner + "/summary",
			"PATH=" + strings.Join([]string{w.Home, filepath.Dir(binary), os.Getenv("PATH")}, ":"),
			"ANTHROPIC_BASE_URL=" + w.server.URL(), "OPENAI_BASE_URL=" + w.server.URL() + "/v1",
		}
		for name, value := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+expressions.Replace(value))
		}
		wait := w.start(cmd)
		if o := wait(); o.exit != 0 {
			w.t.Logf("shard %d, step %s: exit status %d\n%s", shard, step.Name, o.exit, o.stderr)
			passed = false
		}
	}
	return w.Read(runner + "/summary"), passed
}

func TestQueueWorkflowGoesOnFromFreshClonesAfterAFailure(t *testing.T) {
	t.Parallel()
	var failed atomic.Bool
	cast, usual := backlogCast(), backlogCast().Orchestrator
	cast.Orchestrator = func(r *fakellm.Request) fakellm.Turn {
		if itemOf(r) == "item3" && r.Turns == 1 && !failed.Swap(true) {
			return fakellm.Turn{NoCredit: true}
		}
		return usual(r)
	}
	w := newWorld(t, backlogFiles(0), cast)
	remote := filepath.Join(w.Home, "remote.git")
	w.Git("clone", "-q", "--bare", ".", remote)
	w.Git("remote", "add", "origin", remote)
	var issues []string
	for n := 1; n <= 3; n++ {
		issues = append(issues, fmt.Sprintf(`{"number":%d,"title":"Write item%[1]d","body":"$(touch injected)"}`, n))
	}
	gh := filepath.Join(w.Home, "gh")
	w.Write(testrepo.Files{gh: "#!/bin/sh\n[ $1 = auth ] || echo '[" + strings.Join(issues, ",") + "]'\n"})
	w.Shell("chmod +x " + gh)
	pushed := func(n int) {
		t.Helper()
		w.Git("fetch", "-q", "origin")
		w.wroteEachItem("refs/remotes/origin/bungyo", n)
	}

	_, first := w.replay(remote, 1)
	summary, second := w.replay(remote, 2)
	if !first || second {
		t.Fatalf("the shards passed: %t and %t; want only the first", first, second)
	}
	contains(t, "the summary", summary, "    bungyo/issue-1  done", "    bungyo/issue-3  failed")
	pushed(2)

	sent := len(w.server.Requests())
	for shard := 1; shard <= 2; shard++ {
		if summary, passed := w.replay(remote, shard); !passed {
			t.Errorf("shard %d failed again:\n%s", shard, summary)
		}
	}
	pushed(3)
	if slices.ContainsFunc(w.server.Requests()[sent:], func(r *fakellm.Request) bool { return itemOf(r) != "item3" }) {
		t.Error("the second attempt paid for a finished item")
	}
}
