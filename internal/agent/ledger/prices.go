package ledger

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/llm/catalogue"
)

const million = 1e6

// A Rate is a model's standard price, in dollars per million tokens.
type Rate = catalogue.Rate

func promptCost(r Rate, t event.Tokens) float64 {
	return (float64(t.Input)*r.Input + float64(t.CacheRead)*r.CacheRead +
		float64(t.WriteShort)*r.WriteShort + float64(t.WriteLong)*r.WriteLong) / million
}

func outputCost(r Rate, t event.Tokens) float64 { return float64(t.Output) * r.Output / million }

// A Basis says how sure a price is.
type Basis int

// The bases, the least sure first.
const (
	// Unpriced is a model that may well be free, such as one on a local server. It is capped in tokens.
	Unpriced Basis = iota
	// Highest is a paid model that the catalogue lacks. It is counted at its vendor's highest rates.
	Highest
	// Resold is a listed model at a gateway or router. It is counted at its vendor's price.
	Resold
	// Exact is the vendor's price at its own API or on a cloud, or the user's own.
	Exact
)

// A price is a model's rate and the surcharges on it.
type price struct {
	basis      Basis
	rate       Rate
	surcharges catalogue.Surcharges
	own        bool // the rate is the user's
}

// Prices are the list prices with a user's own on top.
type Prices struct {
	overrides map[string]config.Price // by provider/model, or by a model at any provider
	providers map[string]config.Provider
}

// NewPrices returns the prices under a user's settings, which may be nil.
func NewPrices(cfg *config.Config) *Prices {
	if cfg == nil {
		return &Prices{}
	}
	return &Prices{overrides: cfg.Prices, providers: cfg.Providers}
}

// Rate returns the standard rate at which a model is counted, and whether there is one.
func (p *Prices) Rate(provider, model string) (Rate, bool) {
	found := p.lookUp(provider, model)
	return found.rate, found.basis != Unpriced
}

// Basis returns how sure a model's price is.
func (p *Prices) Basis(m config.Model) Basis { return p.lookUp(m.Provider, m.Name).basis }

// Caveat says what the user should know of a model's price before it is used, or "".
func (p *Prices) Caveat(m config.Model) string {
	switch found := p.lookUp(m.Provider, m.Name); found.basis {
	case Unpriced:
		return fmt.Sprintf("%s has no price, so its cap is in tokens; give it one under [prices]", m)
	case Highest:
		return fmt.Sprintf("%s has no known price, so unless %s reports a cost it is counted at a high estimate: "+
			"$%g in and $%g out per million tokens; give its price under [prices.%q]",
			m, m.Provider, found.rate.Input, found.rate.Output, m.String())
	case Resold, Exact:
	}
	return ""
}

// lookUp matches whole ids, since one model's id is often a prefix of another's.
// An override replaces the rate and keeps the surcharges.
func (p *Prices) lookUp(provider, model string) price {
	name := catalogue.Canonical(model)
	found := p.listPrice(provider, name)
	listed, _ := catalogue.Find(name)
	for _, id := range []string{model, catalogue.Sibling(model, name), cmp.Or(listed.Name, model)} {
		for _, key := range []string{provider + "/" + id, id} {
			if own, overridden := p.overrides[key]; overridden {
				return price{basis: Exact, rate: own, surcharges: found.surcharges, own: true}
			}
		}
	}
	return found
}

func (p *Prices) listPrice(provider, name string) price {
	settings := p.providers[provider]
	vendor := catalogue.VendorOf(name)
	seller := provider
	if provider == config.Codex {
		seller = "openai"
	}
	// A provider with no key is the user's own server, even if it has a vendor's name.
	paid := isAlwaysPaid(seller) || settings.KeyEnv != "" || settings.Metered()
	atVendor := len(catalogue.Names(seller)) > 0 && paid
	if atVendor {
		vendor = cmp.Or(vendor, seller)
	}
	listed, isListed := catalogue.Find(name)
	soldByMaker := atVendor && listed.Vendor == seller
	switch {
	case isListed && (soldByMaker || settings.Platform != ""):
		return price{basis: Exact, rate: listed.Rate, surcharges: listed.Surcharges}
	case !atVendor && !settings.Metered() && !isAlwaysPaid(vendor):
		return price{}
	case isListed:
		return price{basis: Resold, rate: listed.Rate, surcharges: listed.Surcharges}
	}
	return price{basis: Highest, rate: catalogue.HighestRate(vendor)}
}

func isAlwaysPaid(vendor string) bool {
	return slices.Contains(catalogue.BillingRules().AlwaysPaid, vendor)
}

// Priced returns the usage with its cost: the one that the provider reported, or else that of its tokens at this hour.
func (p *Prices) Priced(u event.Usage) event.Usage {
	found := p.lookUp(u.Provider, u.Model)
	if u.CostUSD != nil || found.basis == Unpriced {
		return u
	}
	u.CostUSD = p.Cost(u)
	u.Estimated = u.Estimated || found.basis != Exact
	address, err := url.Parse(p.providers[u.Provider].BaseURL)
	if err == nil && !found.own {
		*u.CostUSD *= catalogue.BillingRules().OffPeak[address.Host].Multiplier(time.Now())
	}
	return u
}

// Cost returns what the usage's tokens cost in dollars at peak hours, or nil if its model has no price.
func (p *Prices) Cost(u event.Usage) *float64 {
	found := p.lookUp(u.Provider, u.Model)
	if found.basis == Unpriced {
		return nil
	}
	prompt := promptCost(found.rate, u.Tokens)
	output := outputCost(found.rate, u.Tokens)
	// Codex reports the sum of many requests, and keeps each below the threshold.
	if long := found.surcharges.Long; long.Over > 0 && u.Prompt() > long.Over && u.Provider != config.Codex {
		prompt *= long.Prompt
		output *= long.Output
	}
	billing := catalogue.BillingRules()
	cost := (prompt + output) * cmp.Or(billing.Tiers[string(u.Tier)], 1)
	if u.Tier == event.Priority {
		cost *= cmp.Or(found.surcharges.Priority, 1)
	}
	if u.Regional {
		cost *= billing.Regional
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
	whole := promptCost(rate, u.Tokens) + outputCost(rate, u.Tokens)
	if whole == 0 {
		return Shares{Fresh: *u.CostUSD}
	}
	scale := *u.CostUSD / whole
	read := scale * promptCost(rate, event.Tokens{CacheRead: u.CacheRead})
	thinking := scale * outputCost(rate, event.Tokens{Output: u.Reasoning})
	return Shares{
		Fresh:     scale*promptCost(rate, u.Tokens) - read,
		CacheRead: read,
		Thinking:  thinking,
		Writing:   scale*outputCost(rate, u.Tokens) - thinking,
	}
}

// closeRatio is the ratio of prices up to which briefs and reviews cost as much as delegating saves.
const closeRatio = 3

// TooClose returns a warning, and true, if the worker is not enough cheaper than
// the lead for a split to pay. It compares their prices for typical coding.
func (p *Prices) TooClose(lead, worker config.Model) (warning string, ok bool) {
	coding := ModelCase().Coding
	high, low := p.planned(lead, coding, false), p.planned(worker, coding, false)
	if min(p.Basis(lead), p.Basis(worker)) < Resold || *low == 0 || *high > *low*closeRatio*(1+1e-9) {
		return "", false
	}
	gap := fmt.Sprintf("costs only %.1f times as much as", *high / *low)
	if *high <= *low {
		gap = "costs no more than"
	}
	return fmt.Sprintf("%s %s %s, so briefs and reviews will use up what a split saves; choose a cheaper --implementer",
		lead.Name, gap, worker.Name), true
}
