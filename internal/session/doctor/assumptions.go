package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
	"bungyo/internal/llm/catalogue"
	"bungyo/internal/llm/provider"
	"bungyo/internal/repo/patch"
	"bungyo/internal/role/implementer"
	"bungyo/internal/role/orchestrator"
)

const (
	probeOutput = 1000
	// fillerLines make a message of over 1,024 tokens, which is the least that most models cache.
	fillerLines = 120
)

// A prober sends the small requests that test what bungyo assumes of providers.
type prober struct {
	cfg     *config.Config
	connect func(config.Model) *provider.Client
	prices  *ledger.Prices
	ledger  *ledger.Ledger

	found []Diagnosis
	usage []event.Usage // as reported, before pricing
}

// CheckAssumptions tests, with paid requests and within the budget, what no scripted server can show. It returns a
// line for each assumption and the dollars spent. The lines hold no address, key, provider's name or provider's words.
func (ms Models) CheckAssumptions(ctx context.Context) (found []Diagnosis, usd float64) {
	cfg := ms.Config
	p := &prober{cfg: cfg, connect: ms.Connect, prices: ledger.NewPrices(cfg)}
	p.ledger = ledger.New(p.prices, ledger.Limits{USD: cfg.BudgetUSD, Tokens: cfg.BudgetTokens}, nil)
	p.probe("orchestrator", cfg.Orchestrator, func(c *provider.Client) error { return p.checkCache(ctx, c) })
	if cfg.Implementer.Provider != config.Codex {
		p.probe("implementer", cfg.Implementer, func(c *provider.Client) error { return p.checkGrammar(ctx, c) })
	}
	p.checkBill()
	return p.found, p.ledger.Spent()
}

func (p *prober) report(subject string, holds bool, format string, args ...any) {
	d := Diagnosis{subject, Broken, fmt.Sprintf(format, args...)}
	if holds {
		d.Health = Healthy
	}
	p.found = append(p.found, d)
}

// probe runs one role's checks, and reports whether its provider took every request whole.
func (p *prober) probe(role string, m config.Model, check func(*provider.Client) error) {
	settings := p.cfg.Providers[m.Provider]
	client := p.connect(m)
	name := "an unlisted model"
	if listed, ok := catalogue.Find(catalogue.Canonical(m.Name)); ok {
		name = listed.Name
	}
	route := strings.TrimSpace(fmt.Sprintf("%s on the %s wire %s", name, settings.Wire, settings.Platform))
	err := check(client)
	failure, fromProvider := errors.AsType[*llm.Error](err)
	switch rejected := client.Rejected(m.Name); {
	case fromProvider:
		p.report(role, false, "%s: a request failed (%s)", route, failure.Fault)
	case err != nil:
		p.report(role, false, "%s: the checks were interrupted, or did not fit in the budget", route)
	case len(rejected) > 0:
		p.report(role, false, "%s rejects %q", route, rejected)
	default:
		p.report(role, true, "%s takes every feature that was sent", route)
	}
}

// send makes one request, and returns its reply and the tokens of the model that answered.
func (p *prober) send(
	ctx context.Context, c llm.Client, m config.Model, req llm.Request,
) (llm.Reply, event.Tokens, error) {
	req.Model = m.Name
	req.Effort = m.Effort
	req.MaxOutput = probeOutput
	req.CacheKey = "bungyo-check"
	size := adapter.Estimate(req, false).Prompt()
	hold, err := p.ledger.Reserve(ctx, ledger.Call{
		Provider: m.Provider, Model: m.Name, Fallback: req.Fallback,
		PromptTokens: size, MinOutput: probeOutput, MaxOutput: probeOutput,
	})
	if err != nil {
		return llm.Reply{}, event.Tokens{}, err
	}
	reply, err := c.Send(ctx, req)
	hold.Settle(event.Origin{}, reply.Usage)
	p.usage = append(p.usage, reply.Usage...)
	if len(reply.Usage) == 0 {
		return reply, event.Tokens{}, err
	}
	return reply, reply.Usage[len(reply.Usage)-1].Tokens, err
}

// checkCache writes a prompt to the cache, reads it from a branch and renews it, as a design turn, its review and a wait do.
func (p *prober) checkCache(ctx context.Context, c *provider.Client) error {
	m := p.cfg.Orchestrator
	filler := strings.Repeat("This line is here only to make the message long enough.\n", fillerLines)
	design, review := orchestrator.Rehearsal("Note " + rand.Text() + ".\n" + filler + "Call no tool, and answer in one word.")
	design.Fallback = p.cfg.FallbackOr(c.Traits(m.Name).Fallback)
	review.Fallback = design.Fallback
	_, first, err := p.send(ctx, c, m, design)
	if err != nil {
		return err
	}
	checkRead := func(subject string, req llm.Request) error {
		_, tokens, err := p.send(ctx, c, m, req)
		if err == nil { // the tools and the system prompt are cached apart, so a hit on those alone does not count
			holds := tokens.CacheRead > 0 && tokens.CacheRead >= first.Prompt()-llm.EstimateTokens(filler)/2
			p.report(subject, holds, "read %d of the first request's %d tokens from the cache", tokens.CacheRead, first.Prompt())
		}
		return err
	}
	// The review goes first, because a keep-alive that missed would write the entry for it.
	if err := checkRead("review branch", review); err != nil || c.Traits(m.Name).CacheTTL == 0 {
		return err
	}
	design.KeepAlive = true
	return checkRead("keep-alive", design)
}

func (p *prober) checkGrammar(ctx context.Context, c *provider.Client) error {
	const subject = "patch grammar"
	m := p.cfg.Implementer
	reply, _, err := p.send(ctx, c, m, llm.Request{
		Tools:    []llm.Tool{implementer.PatchTool()},
		Messages: []event.Message{{From: event.User, Text: "Call apply_patch to add the file a.txt, with the line: hello"}},
	})
	rejected := c.Rejected(m.Name)
	switch calls := reply.Message.Calls; {
	case err != nil:
	case !c.Traits(m.Name).CustomTools:
		p.found = append(p.found, Diagnosis{subject, Limited, "not sent to this model"})
	case slices.Contains(rejected, llm.Grammars) || slices.Contains(rejected, llm.CustomTools):
		p.report(subject, false, "rejected")
	case len(calls) == 0:
		p.report(subject, false, "accepted, but the model wrote no patch (%s)", reply.Stop)
	default:
		_, invalid := patch.Parse(gjson.Get(calls[0].Input, "input").Str)
		p.report(subject, invalid == nil, "accepted; the model's patch is valid: %t", invalid == nil)
	}
	return err
}

// checkBill compares bungyo's prices with any cost that was reported, and gives the counts to look up in a console.
func (p *prober) checkBill() {
	var tokens event.Tokens
	var estimated, reported int
	var theirs, ours float64
	for _, u := range p.usage {
		tokens = tokens.Plus(u.Tokens)
		if u.Estimated {
			estimated++
		}
		listed := p.prices.Basis(config.Model{Provider: u.Provider, Name: u.Model}) >= ledger.Resold
		if u.CostUSD != nil && listed {
			reported++
			theirs += *u.CostUSD
			ours += *p.prices.Cost(u)
		}
	}
	p.report("usage", estimated == 0 && len(p.usage) > 0,
		"%d of %d requests reported their counts: %d in, %d read, %d written, %d out, billed here as %s",
		len(p.usage)-estimated, len(p.usage), tokens.Input, tokens.CacheRead, tokens.WriteShort+tokens.WriteLong,
		tokens.Output, ledger.Dollars(p.ledger.Spent()))
	if reported == 0 {
		const advice = "no cost was reported; compare that bill with your provider's console"
		p.found = append(p.found, Diagnosis{"prices", Limited, advice})
		return
	}
	const tolerance = 0.02
	p.report("prices", max(ours-theirs, theirs-ours) <= tolerance*theirs,
		"the provider charged $%.6f where bungyo's prices give $%.6f", theirs, ours)
}
