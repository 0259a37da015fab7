package scout

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/agent"
	"bungyo/internal/agent/ledger"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
	"bungyo/internal/repo/source"
)

type emptyRecord struct{}

func (emptyRecord) Events(...string) ([]event.Event, error)                { return nil, nil }
func (emptyRecord) Messages(string) ([]event.Message, error)               { return nil, nil }
func (emptyRecord) Checkpoints(string) (map[string]json.RawMessage, error) { return nil, nil }

type unusedTrees struct{ Trees }

func (unusedTrees) Scratch() *delegation.Scratch { return &delegation.Scratch{} }

func TestAScoutWhoseTimeRunsOutSaysWhatItHas(t *testing.T) {
	const model = "claude-fable-5"
	stall := fakellm.Turn{Text: "Wait.", Delay: time.Hour}
	read := fakellm.Use("read", `{"files":["a.go"]}`)
	for _, tt := range []struct {
		turns []fakellm.Turn
		want  string
		took  time.Duration
	}{
		{[]fakellm.Turn{read, stall, fakellm.Use("report", `{"answer":"Look here.","refs":["gone.go"]}`)}, "Look here.", 20 * time.Second},
		{[]fakellm.Turn{read, stall, stall}, "It had chosen to read: a.go", 30 * time.Second},
		{[]fakellm.Turn{stall, stall}, "it took over 20s", 30 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := fakellm.New(fakellm.Sequence(tt.turns...))
			defer server.Close()
			prices := ledger.NewPrices(nil)
			runtime := &agent.Runtime{
				Record: emptyRecord{}, Emit: func(...event.Event) error { return nil }, Redact: func(s string) string { return s },
				Prices: prices, Ledger: ledger.New(prices, ledger.Limits{}, nil),
			}
			transcript, err := runtime.Conversation("scout", event.Origin{Role: event.Scout})
			if err != nil {
				t.Fatal(err)
			}
			files := source.Open(source.Options{Dir: t.TempDir(), List: func(context.Context) ([]string, error) { return nil, nil }})
			scout := Native{Model: agent.Model{
				Client: provider.New(server.Endpoint(llm.Anthropic)), Provider: "anthropic", Name: model, Traits: llm.TraitsOf(llm.Anthropic, model),
			}}
			began := time.Now()
			task := Task{Transcript: transcript, Question: "Where?", Files: files, Trees: unusedTrees{}, Limit: 20 * time.Second}
			report, err := scout.Explore(t.Context(), task)
			if got := fmt.Sprint(report.Answer, err); !strings.Contains(got, tt.want) || time.Since(began) != tt.took {
				t.Errorf("got %q after %s, want %q after %s", got, time.Since(began), tt.want, tt.took)
			}
		})
	}
}
