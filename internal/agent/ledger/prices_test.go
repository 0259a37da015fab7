package ledger

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/llm/catalogue"
)

const fable, opus, luna = "claude-fable-5", "claude-opus-4-8", "gpt-5.6-luna"

func near(got *float64, want float64) bool { return got != nil && math.Abs(*got-want) < 1e-9 }

func value(usd *float64) float64 {
	if usd == nil {
		return math.NaN()
	}
	return *usd
}

func usage(name string, tokens event.Tokens) event.Usage {
	provider := "openai"
	if strings.HasPrefix(name, "claude") {
		provider = "anthropic"
	}
	return event.Usage{Provider: provider, Model: name, Tokens: tokens}
}

func TestCost(t *testing.T) {
	both := event.Tokens{Input: 100_000, Output: 10_000}
	at := func(tier event.Tier, name string) event.Usage {
		u := usage(name, both)
		u.Tier = tier
		return u
	}
	for _, tt := range []struct {
		name  string
		usage event.Usage
		want  float64
	}{
		{"cached input and reasoning count once", usage(luna, event.Tokens{Input: 20_000, CacheRead: 80_000, Output: 10_000, Reasoning: 6000}), 0.0176},
		{"five-minute write", usage(fable, event.Tokens{WriteShort: 100_000}), 1.25},
		{"one-hour write", usage(fable, event.Tokens{WriteLong: 100_000}), 2},
		{"an id that another is a prefix of", usage("claude-fable-5-1", event.Tokens{CacheRead: 100_000}), 0.025},
		{"the fallback's own price", usage(opus, both), 0.75},
		{"dated snapshot", usage("claude-haiku-4-5-20251001", both), 0.15},
		{"dated snapshot with dashes", usage(luna+"-2026-07-09", both), 0.032},
		{"alias", usage("gpt-5.6", both), 0.8},
		{"at the long-context threshold", usage(luna, event.Tokens{Input: 272_000, Output: 10_000}), 0.0664},
		{"over it, cached tokens included", usage(luna, event.Tokens{Input: 100_000, CacheRead: 200_000, Output: 10_000}), 0.066},
		{"no surcharge on a long Fable prompt", usage(fable, event.Tokens{Input: 900_000}), 9},
		{"long Haiku prompt", usage("claude-haiku-5-5", event.Tokens{Input: 200_000, Output: 10_000}), 0.125},
		{"Codex's sum of short requests", event.Usage{Provider: "codex", Model: luna, Tokens: event.Tokens{Input: 1_000_000}}, 0.2},
		{"Gemini 3.8 Flash after its launch price", event.Usage{Provider: "gemini", Model: "gemini-3.8-flash", Tokens: both}, 0.225},
		{"batch", at(event.Batch, fable), 0.75},
		{"flex", at(event.Flex, luna), 0.016},
		{"priority", at(event.Priority, luna), 0.064},
		{"fast mode", at(event.Priority, opus), 1.5},
		{"regional batch", event.Usage{Provider: "anthropic", Model: fable, Tokens: both, Tier: event.Batch, Regional: true}, 0.825},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := NewPrices(nil).Cost(tt.usage); !near(got, tt.want) {
				t.Errorf("Cost(%+v) = %v, want %v", tt.usage, value(got), tt.want)
			}
		})
	}
}

func TestOverridesAndUnpricedModels(t *testing.T) {
	prices := NewPrices(&config.Config{Prices: map[string]config.Price{
		"mine": {Input: 1}, "b/mine": {Input: 2}, "openai/" + luna: {Input: 3}, "ollama/free": {},
	}})
	for _, tt := range []struct {
		provider, model string
		want            float64 // for 100,000 tokens; NaN is unknown
	}{
		{"a", "mine", 0.1}, {"b", "mine", 0.2}, {"openai", luna, 0.3}, {"openai", luna + "-2026-07-09", 0.3}, {"codex", luna, 0.02}, {"ollama", "free", 0},
		{"ollama", "qwen3", math.NaN()}, {"vllm", "deepseek-v4-pro", math.NaN()},
	} {
		got := prices.Cost(event.Usage{Provider: tt.provider, Model: tt.model, Tokens: event.Tokens{Input: 100_000}})
		unknown := math.IsNaN(tt.want)
		wrongAmount := !unknown && !near(got, tt.want)
		if unknown != (got == nil) || wrongAmount {
			t.Errorf("%s/%s costs %v, want %v", tt.provider, tt.model, value(got), tt.want)
		}
	}
}

func TestEveryListedModelCanBeNamedWithoutItsProvider(t *testing.T) {
	cfg, err := config.Load("", []string{"HOME=" + t.TempDir()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, listed := range catalogue.Models() {
		name := listed.Name
		if m, err := cfg.ParseModel(name); err != nil || m.Name != name {
			t.Errorf("ParseModel(%s) = %v, %v; want that model", name, m, err)
		}
	}
}

func TestSharesAddUpToWhatWasCharged(t *testing.T) {
	u := usage(fable, event.Tokens{WriteShort: 8000, CacheRead: 50_000, Output: 3000, Reasoning: 2000})
	u.CostUSD = new(0.15) // half of the standard price
	got := NewPrices(nil).Divide(u)
	if !near(&got.Fresh, 0.05) {
		t.Errorf("Fresh = %v, want 0.05", got.Fresh)
	}
	if !near(&got.CacheRead, 0.025) {
		t.Errorf("CacheRead = %v, want 0.025", got.CacheRead)
	}
	if !near(&got.Thinking, 0.05) {
		t.Errorf("Thinking = %v, want 0.05", got.Thinking)
	}
	if !near(&got.Writing, 0.025) {
		t.Errorf("Writing = %v, want 0.025", got.Writing)
	}
}

func TestTooClose(t *testing.T) {
	of := func(name string) config.Model {
		return config.Model{Provider: usage(name, event.Tokens{}).Provider, Name: name}
	}
	for _, tt := range []struct{ lead, worker, want string }{
		{fable, luna, ""},
		{fable, "claude-sonnet-5", ""},
		{fable, opus, "only 2.0 times"},
		{opus, "claude-sonnet-5", "only 2.5 times"},
		{luna, fable, "no more than"},
		{fable, "unpriced", ""},
	} {
		if got, ok := NewPrices(nil).TooClose(of(tt.lead), of(tt.worker)); ok != (tt.want != "") || !strings.Contains(got, tt.want) {
			t.Errorf("TooClose(%s, %s) = %q, %v, want %q", tt.lead, tt.worker, got, ok, tt.want)
		}
	}
}

func TestQuote(t *testing.T) {
	prices, plan := NewPrices(nil), ModelCase()
	q, err := prices.Quote(plan)
	if err != nil {
		t.Fatal(err)
	}
	if !near(new(q.Alone()), 11) {
		t.Errorf("Alone = %v, want 11", q.Alone())
	}
	if !near(new(q.Split()), 2.3952) {
		t.Errorf("Split = %v, want 2.3952", q.Split())
	}
	plan.Coding.Cached = 0.8
	if q, _ := prices.Quote(plan); !near(&q.CodingAlone, 8*(0.04+0.125+0.6)) {
		t.Errorf("cached coding = %v", q.CodingAlone)
	}
	plan.Worker = config.Model{Provider: "ollama", Name: "qwen3"}
	if _, err := prices.Quote(plan); err == nil || !strings.Contains(err.Error(), "no price") {
		t.Errorf("an unpriced worker gave %v, want an error that says it has no price", err)
	}
}

func TestAmountsAreWrittenShortAndNeverAsNothing(t *testing.T) {
	for usd, want := range map[float64]string{0: "$0.00", 1e-6: "<$0.0001", 0.0176: "$0.0176", 0.05: "$0.05", 0.09999: "$0.10", 2.3952: "$2.40"} {
		if got := Dollars(usd); got != want {
			t.Errorf("Dollars(%v) = %s, want %s", usd, got, want)
		}
	}
	for n, want := range map[int]string{999: "999", 1000: "1.0k", 99_960: "100k", 999_600: "1.0M", 12_300_000_000: "12.3B"} {
		if got := Tokens(n); got != want {
			t.Errorf("Tokens(%d) = %s, want %s", n, got, want)
		}
	}
}

func TestDeepSeekChargesHalfOutsideItsPeakHours(t *testing.T) {
	prices := NewPrices(&config.Config{
		Providers: map[string]config.Provider{
			"deepseek": {BaseURL: "https://api.deepseek.com", Key: "k"},
			"reseller": {BaseURL: "https://reseller.invalid", Key: "k"},
		},
		Prices: map[string]config.Price{"deepseek/deepseek-v4-pro": {Output: 2}},
	})
	for _, tt := range []struct {
		at, provider, model string // 1 January 2000 was a Saturday
		want                float64
	}{
		{"2000-01-01 02:00:00", "deepseek", "deepseek-flash", 0.6},
		{"2000-01-03 01:00:00", "deepseek", "deepseek-v4-flash", 1.2},
		{"2000-01-03 04:00:00", "deepseek", "deepseek-flash", 0.6},
		{"2000-01-03 09:59:00", "deepseek", "deepseek-flash", 1.2},
		{"2000-01-03 12:00:00", "reseller", "deepseek-flash", 1.2},
		{"2000-01-03 12:00:00", "deepseek", "deepseek-v4-pro", 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			at, err := time.Parse(time.DateTime, tt.at)
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Until(at))
			u := prices.Priced(event.Usage{Provider: tt.provider, Model: tt.model, Tokens: event.Tokens{Output: 1_000_000}})
			if !near(u.CostUSD, tt.want) {
				t.Errorf("%s/%s at %s costs %v, want %v", tt.provider, tt.model, tt.at, value(u.CostUSD), tt.want)
			}
		})
	}
}
