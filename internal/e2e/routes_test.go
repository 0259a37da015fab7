package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

func (w *world) configureProviders(format string, args ...any) {
	w.At(w.Home).Write(testrepo.Files{".config/bungyo/config.toml": fmt.Sprintf(format, args...)})
}

func TestRouteWithAKeyCommandAndTheLatestPair(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	w.configureProviders(
		"pair = 'latest'\n[providers.anthropic]\nkey_command = 'echo %s'\nheaders = { X-Team = 'tools' }\n",
		fakellm.AnthropicKey,
	)
	w.Env = append(w.Env, "ANTHROPIC_API_KEY=sk-ant-not-this-one")

	w.run().exits(0)
	w.holds("greeting.txt", "hello\n")
	lead, worker := w.requests(orchestrator)[0], w.requests(implementer)[0]
	got := fmt.Sprint(lead.Model, " ", lead.MaxOutput, " ", lead.Header["X-Team"], " ", worker.Model, " ", worker.Header["X-Team"])
	if want := "claude-fable-5-2 64000 [tools] gpt-6-luna []"; got != want {
		t.Errorf("the requests have %q, want %q", got, want)
	}
	contains(t, "the implementer's tools", string(worker.Body), `"syntax":"lark"`)
	settings := w.bungyo("config").exits(0).stdout
	contains(t, "the settings", settings, "gpt-6.1-terra", "X-Team")
	lacks(t, "the settings", settings, fakellm.AnthropicKey)
}

func TestTheSavingIsShownAndASmallBudgetIsEnough(t *testing.T) {
	t.Parallel()
	cast, brief := greeting(), implement(greetBrief())
	brief.Think = 2000
	cast.Orchestrator = fakellm.Script(brief, accept("d1"))
	w := newWorld(t, greeter(), cast)
	w.run("--budget", "0.40").exits(0)
	contains(t, "cost", w.bungyo("cost").exits(0).stdout, "model alone: $")
	contains(t, "models", w.bungyo("models").exits(0).stdout, "claude-fable-5-2", "kimi-k3", "2027-01-02")
}

func TestPriceOfAnUnlistedModelIsAnnouncedAndBindsTheBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Turn{Think: 50_000, Text: "At last."})})
	o := w.run("--orchestrator", "anthropic/"+fakellm.Unlisted, "--budget", "1", "--no-scout").exits(4)
	if o.CostUSD == nil || *o.CostUSD > 1 || !o.Lines[0].Estimated || w.requests(orchestrator)[0].Effort != "high" {
		t.Errorf("want an estimate within $1, at high effort; got %+v", o.Result)
	}
	if heard := strings.Index(o.stdout, "no known price"); heard < 0 || heard > strings.Index(o.stdout, `"type":"usage"`) {
		t.Errorf("the user did not hear of the estimate before the first request:\n%s", o.stdout)
	}
}

func TestPriceOfARequestInFlightAtAKillIsEstimatedOnce(t *testing.T) {
	t.Parallel()
	reached := make(chan struct{})
	hang := fakellm.Turn{Before: func(r *fakellm.Request) { close(reached); <-r.Done() }}
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(hang, done, done)})
	cmd := w.command("run", "--no-scout", "greet")
	wait := w.start(cmd)
	<-reached
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	wait()

	lost := func(o outcome) []event.Usage {
		return slices.DeleteFunc(all[event.Usage](o), func(u event.Usage) bool { return !u.Estimated })
	}
	if got := lost(w.bungyo("resume", "--json").exits(0)); len(got) != 1 || *got[0].CostUSD < 0.01 || got[0].Purpose != event.Discarded {
		t.Errorf("the lost request was booked as %+v", got)
	}
	if got := lost(w.run("--continue", "--no-scout").exits(0)); len(got) != 0 {
		t.Errorf("it was booked again: %+v", got)
	}
}

func TestPriceOfCodexFollowsTheUsersServiceTier(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	w.installCodex(greets)
	w.At(w.Home).Write(testrepo.Files{".codex/config.toml": "service_tier = 'fast'\n"})
	usage := all[event.Usage](w.run(useCodex, "--no-scout").exits(0))
	if !slices.ContainsFunc(usage, func(u event.Usage) bool { return u.Provider == "codex" && u.Tier == event.Priority }) {
		t.Errorf("Codex was not booked at the priority tier: %+v", usage)
	}
}
