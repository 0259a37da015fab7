package ledger

import (
	"fmt"

	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/llm/catalogue"
)

// A Plan is a job that has not been run.
type Plan struct {
	Lead, Worker   config.Model
	Design, Coding Phase
	// Batch takes the half-price tier wherever a vendor's own API is used.
	Batch bool
}

// A Phase is a number of requests of the same size.
type Phase struct {
	Count  int `json:"rounds"`
	Input  int `json:"input_tokens"`  // of each
	Output int `json:"output_tokens"` // of each
	// Cached is the share of each prompt that is read from a cache, from 0 to 1.
	// If it is above 0, the rest is written to the cache.
	Cached float64 `json:"cached"`
}

// ModelCase is a medium feature: eight rounds of coding and four of design and
// review, on the default models, with no caching.
func ModelCase() Plan {
	orchestrator, implementer := catalogue.Defaults().Models()
	return Plan{
		Lead:   config.Model{Provider: orchestrator.Vendor, Name: orchestrator.Name},
		Worker: config.Model{Provider: implementer.Vendor, Name: implementer.Name},
		Design: Phase{Count: 4, Input: 30_000, Output: 5_000},
		Coding: Phase{Count: 8, Input: 50_000, Output: 12_000},
	}
}

// A Quote is the price of a [Plan] in dollars: the design on the lead, and the
// coding on the lead or on the worker.
type Quote struct{ Design, CodingAlone, CodingSplit float64 }

// Alone is the price of the whole job on the lead.
func (q Quote) Alone() float64 { return q.Design + q.CodingAlone }

// Split is the price with the coding delegated.
func (q Quote) Split() float64 { return q.Design + q.CodingSplit }

// Quote prices a plan. Both of its models need a price.
func (p *Prices) Quote(plan Plan) (Quote, error) {
	for _, m := range []config.Model{plan.Lead, plan.Worker} {
		if p.Basis(m) < Resold {
			return Quote{}, fmt.Errorf("%s has no price; give it one under [prices.%q] in your config.toml", m, m.String())
		}
	}
	cost := func(m config.Model, phase Phase) float64 { return *p.planned(m, phase, plan.Batch) }
	return Quote{cost(plan.Lead, plan.Design), cost(plan.Lead, plan.Coding), cost(plan.Worker, plan.Coding)}, nil
}

func (p *Prices) planned(m config.Model, phase Phase, batch bool) *float64 {
	round := event.Tokens{Input: phase.Input, Output: phase.Output}
	if phase.Cached > 0 {
		read := int(phase.Cached*float64(phase.Input) + 0.5)
		round = event.Tokens{CacheRead: read, WriteShort: phase.Input - read, Output: phase.Output}
	}
	u := event.Usage{Provider: m.Provider, Model: m.Name, Tokens: round}
	traits := catalogue.TraitsOf(catalogue.Canonical(m.Name))
	hasCheapTier := traits.Batch || traits.Flex
	if batch && m.Provider == catalogue.VendorOf(m.Name) && hasCheapTier {
		u.Tier = event.Batch
	}
	cost := p.Cost(u)
	if cost != nil {
		*cost *= float64(phase.Count)
	}
	return cost
}
