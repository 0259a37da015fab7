package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestShowPrintsWhatTheImplementerWasSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	contains(t, "show before any run", w.bungyo("show").exits(2).stderr, "no session yet")
	id := w.run().exits(0).Session

	requests := w.requests(implementer)
	sent := requests[len(requests)-1]
	for _, target := range []string{id[:6], "d1", id + "/D1"} {
		shown := w.bungyo("show", target, "--full").exits(0).stdout
		contains(t, "show "+target, shown, "d1: landed", "greeting.txt", "pass  sh check.sh", "Cost of d1")
		for line := range strings.Lines(sent.System + "\n" + sent.Seen) {
			contains(t, "show "+target, shown, strings.TrimSpace(line))
		}
	}
	contains(t, "a missing delegation", w.bungyo("show", "d2").exits(2).stderr, "it has d1")
}

func TestCostAgreesWithTheRunAndKeepsToItsScope(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	o := w.run().exits(0)
	elsewhere := newWorld(t, greeter(), greeting())
	elsewhere.Env = w.Env

	for _, tt := range []struct {
		in    *world
		flags string
		want  float64
	}{
		{w, "--by role,model", o.KnownUSD}, {w, "--since 1h", o.KnownUSD}, {w, "--since 2999-01-01", 0},
		{elsewhere, "", 0}, {elsewhere, "--all", o.KnownUSD}, {elsewhere, "--session " + o.Session[:6], o.KnownUSD},
	} {
		var got struct {
			Total struct {
				CostUSD float64 `json:"cost_usd"`
			}
		}
		out := tt.in.bungyo(strings.Fields("cost --json " + tt.flags)...).exits(0).stdout
		if err := json.Unmarshal([]byte(out), &got); err != nil || math.Abs(got.Total.CostUSD-tt.want) > 1e-9 {
			t.Errorf("cost %s = %s, %v; want $%v", tt.flags, out, err, tt.want)
		}
	}
	for _, bad := range []string{"--by colour", "--since soon", "--json --csv", "--session zz", "--html --all"} {
		w.bungyo(strings.Fields("cost " + bad)...).exits(2)
	}

	file := filepath.Join(t.TempDir(), "cost.html")
	w.bungyo("cost", "--html", file).exits(0)
	page, _ := os.ReadFile(file)
	contains(t, "the page", string(page), "make the change", "Timeline of the run", "checks passed")
}

func TestEstimateIsTheModelCaseUntilAFlagIsGiven(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	w.Env = append(w.Env, "BUNGYO_IMPLEMENTER=claude-sonnet-5")
	contains(t, "estimate", w.bungyo("estimate").exits(0).stdout, "medium feature", "$11.00 alone, $2.40 split, 4.6x")
	contains(t, "a planned job", w.bungyo("estimate", "--rounds", "10", "--batch").exits(0).stdout, "$6.60 alone, $2.20 split, 3.0x")
}
