package report

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/event"
	"bungyo/internal/store"
)

// story stores a session that is told in words: "start", "say", a result's status, or "ROLE:DELEGATION:DOLLARS".
func story(t *testing.T, words string) Costs {
	s := must(store.Open(t.TempDir()))
	t.Cleanup(func() { s.Close() })
	p := newPlay(epoch)
	for word := range strings.FieldsSeq(words) {
		p.now = p.now.Add(time.Second)
		switch parts := strings.Split(word, ":"); {
		case word == "start":
			p.add(event.Origin{}, event.Start{})
		case word == "say":
			p.add(event.Origin{}, event.Request{Text: "do it"})
		case len(parts) == 1:
			p.add(event.Origin{}, event.Result{Status: event.Status(word), Planned: word == "planned"})
		default:
			var usd float64
			must(fmt.Sscan(parts[2], &usd))
			p.add(event.Origin{Role: event.Role(parts[0]), Delegation: parts[1]}, event.Usage{CostUSD: &usd, Tokens: event.Tokens{Input: 7}})
		}
	}
	p.save(t, s)
	return load(s)
}

func TestCostsGoToTheirRequestAndDelegation(t *testing.T) {
	for name, tt := range map[string]struct {
		story string
		want  map[string]float64
	}{
		"one change, then a question": {
			"start say scout::1 orchestrator::20 implementer:d1:2 orchestrator::10 done start say orchestrator::5 done",
			map[string]float64{"1/d1": 33, "2/": 5},
		},
		"two at once": {
			"start say orchestrator::20 implementer:d1:1 implementer:d2:2 orchestrator::10 implementer:d2:1 orchestrator::4 done",
			map[string]float64{"1/d1": 16, "1/d2": 22},
		},
		"an answer, a plan and a resume go on with the request": {
			"start say orchestrator::1 " + string(event.Asked) + " start say orchestrator::1 planned start say implementer:d1:1 say interrupted " +
				"start orchestrator::1 done start say orchestrator::2 implementer:d2:1 done",
			map[string]float64{"1/d1": 4, "2/d2": 3},
		},
	} {
		costs, got := story(t, tt.story), map[string]float64{}
		left := costs.total()
		for _, g := range costs.groups(ByRequest, ByDelegation) {
			got[fmt.Sprintf("%d/%s", g.Request, g.Delegation)] = g.KnownUSD
			left.Requests -= g.Requests
			left.Input -= g.Input
		}
		if !maps.Equal(got, tt.want) || left.Requests != 0 || left.Input != 0 {
			t.Errorf("%s: %v, with %d calls and %d tokens in no row; want %v", name, got, left.Requests, left.Input, tt.want)
		}
	}
}

func TestTheSavingIsThatOfTheBill(t *testing.T) {
	s := must(store.Open(t.TempDir()))
	defer s.Close()
	p := newPlay(epoch)
	p.run("Add a flag", 3)
	p.save(t, s)
	var out strings.Builder
	load(s).WriteSaving(&out, ledger.NewPrices(nil), false)
	wantParts(t, out.String(), "1 session, for "+Dollars(p.ledger.Bill().CostUSD), soloNote(p.ledger.Bill()))
}
