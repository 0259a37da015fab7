package ledger

import (
	"cmp"
	_ "embed" // for the price list
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/lazy"
)

const million = 1e6

// A Rate is a model's standard price, in dollars per million tokens.
type Rate struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	WriteShort float64 `json:"write_short"`
	WriteLong  float64 `json:"write_long"`
}

func (r Rate) prompt(t event.Tokens) float64 {
	return (float64(t.Input)*r.Input + float64(t.CacheRead)*r.CacheRead +
		float64(t.WriteShort)*r.WriteShort + float64(t.WriteLong)*r.WriteLong) / million
}

func (r Rate) output(t event.Tokens) float64 { return float64(t.Output) * r.Output / million }

// A tariff is a rate with the multipliers that belong to its model.
type tariff struct {
	Rate
	Priority float64
	// Long applies to the whole of a request whose prompt is over so many tokens.
	Long struct {
		Over           int
		Prompt, Output float64
	}
}

type priceList struct {
	Date      string
	Providers []string // those that charge list prices
	Tiers     map[event.Tier]float64
	Regional  float64
	Aliases   map[string]string
	Models    map[string]tariff
}

//go:embed prices.json
var pricesJSON []byte

var list = sync.OnceValue(func() (l priceList) {
	if err := json.Unmarshal(pricesJSON, &l); err != nil {
		panic("ledger: prices.json: " + err.Error())
	}
	return l
})

// snapshotDate ends the id by which a provider names the model that answered.
var snapshotDate = lazy.Regexp(`-20\d\d(\d{4}|-\d\d-\d\d)$`)

// PricesDate is the day, as YYYY-MM-DD, on which the list prices were gathered.
func PricesDate() string { return list().Date }

// Prices are the list prices with a user's own on top.
type Prices struct{ overrides map[string]config.Price }

// NewPrices returns the prices. An override's key is provider/model, or a model at any provider.
func NewPrices(overrides map[string]config.Price) *Prices { return &Prices{overrides} }

// Rate returns a model's standard rate, and whether it has one.
func (p *Prices) Rate(provider, model string) (Rate, bool) {
	t, ok := p.tariff(provider, model)
	return t.Rate, ok
}

// tariff matches whole ids, since one model's id is often a prefix of another's.
// An override replaces the rate and keeps the multipliers.
func (p *Prices) tariff(provider, model string) (t tariff, ok bool) {
	undated := snapshotDate().ReplaceAllString(model, "")
	listed := cmp.Or(list().Aliases[undated], undated)
	if slices.Contains(list().Providers, provider) {
		t, ok = list().Models[listed]
	}
	for _, name := range []string{model, undated, listed} {
		for _, key := range []string{provider + "/" + name, name} {
			if own, found := p.overrides[key]; found {
				t.Rate = Rate{own.Input, own.Output, own.CacheRead, own.CacheWrite, own.CacheWriteLong}
				return t, true
			}
		}
	}
	return t, ok
}

// Cost returns what the usage costs in dollars, or nil if its model has no price.
func (p *Prices) Cost(u event.Usage) *float64 {
	t, ok := p.tariff(u.Provider, u.Model)
	if !ok {
		return nil
	}
	prompt, output := t.prompt(u.Tokens), t.output(u.Tokens)
	// Codex reports the sum of many requests, and keeps each below the threshold.
	if t.Long.Over > 0 && u.Prompt() > t.Long.Over && u.Provider != config.Codex {
		prompt, output = prompt*t.Long.Prompt, output*t.Long.Output
	}
	cost := (prompt + output) * cmp.Or(list().Tiers[u.Tier], 1)
	if u.Tier == event.Priority {
		cost *= cmp.Or(t.Priority, 1)
	}
	if u.Regional {
		cost *= list().Regional
	}
	return &cost
}

// Shares are the dollars of a charge by kind of token. Fresh is input and cache writes.
type Shares struct{ Fresh, CacheRead, Thinking, Writing float64 }

// Divide splits what usage was charged in proportion to its model's rate. The
// shares add up to the charge, even if the rate has changed or gone since.
func (p *Prices) Divide(u event.Usage) Shares {
	if u.CostUSD == nil {
		return Shares{}
	}
	rate, _ := p.Rate(u.Provider, u.Model)
	whole := rate.prompt(u.Tokens) + rate.output(u.Tokens)
	if whole == 0 {
		return Shares{Fresh: *u.CostUSD}
	}
	scale := *u.CostUSD / whole
	read := scale * rate.prompt(event.Tokens{CacheRead: u.CacheRead})
	thinking := scale * rate.output(event.Tokens{Output: u.Reasoning})
	return Shares{scale*rate.prompt(u.Tokens) - read, read, thinking, scale*rate.output(u.Tokens) - thinking}
}

// closeRatio is the price gap that briefs and reviews use up.
const closeRatio = 3

// TooClose returns a warning, and true, if the worker is not enough cheaper than
// the lead for a split to pay. It compares their prices for typical coding.
func (p *Prices) TooClose(lead, worker config.Model) (warning string, ok bool) {
	coding := ModelCase().Coding
	high, low := p.planned(lead, coding, false), p.planned(worker, coding, false)
	if high == nil || low == nil || *low == 0 || *high > *low*closeRatio*(1+1e-9) {
		return "", false
	}
	gap := fmt.Sprintf("costs only %.1f times as much as", *high / *low)
	if *high <= *low {
		gap = "costs no more than"
	}
	return fmt.Sprintf("%s %s %s, so briefs and reviews will use up what a split saves; choose a cheaper --implementer",
		lead.Name, gap, worker.Name), true
}
