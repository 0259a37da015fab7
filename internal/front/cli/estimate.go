package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/config"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

func (a *app) estimateCommand() *cobra.Command {
	plan := session.DefaultEstimate()
	var asJSON bool
	var cachedPercent int
	cmd := &cobra.Command{
		Use:   "estimate",
		Short: "Price a planned job, on one model and split",
		Long: `Price a planned job from its rounds, tokens and models, with no key and no request.
With no flags it prices a medium feature on Claude Fable 5 and GPT-5.6 Luna.
With any, it uses the models in your settings unless you name others.`,
		Example: `  bungyo estimate
  bungyo estimate --rounds 20 --input 80k --cached 80
  bungyo estimate --orchestrator claude-opus-5 --implementer claude-sonnet-5`,
		Args: cobra.NoArgs,
		RunE: a.configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			cmd.Flags().Visit(func(f *pflag.Flag) {
				if f.Name != "json" {
					plan.Lead = cfg.Orchestrator
					plan.Worker = cfg.Implementer
					plan.Batch = cfg.Batch
				}
			})
			plan.Design.Cached = float64(cachedPercent) / 100
			plan.Coding.Cached = float64(cachedPercent) / 100
			quote, err := session.Prices(cfg).Quote(plan)
			if err != nil {
				return usage(err)
			}
			if asJSON {
				return report.EstimateJSON(a.stdout, plan, quote)
			}
			report.Estimate(a.stdout, plan, quote)
			return nil
		}),
	}
	const mostRounds, mostTokens = 1_000_000, 100_000_000
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(quantity{&plan.Coding.Count, mostRounds}, "rounds", "rounds of coding")
	flags.Var(quantity{&plan.Coding.Input, mostTokens}, "input", "input tokens of each, such as 50k")
	flags.Var(quantity{&plan.Coding.Output, mostTokens}, "output", "output tokens of each")
	flags.Var(quantity{&plan.Design.Count, mostRounds}, "design-rounds", "rounds of design and review")
	flags.Var(quantity{&plan.Design.Input, mostTokens}, "design-input", "input tokens of each")
	flags.Var(quantity{&plan.Design.Output, mostTokens}, "design-output", "output tokens of each")
	flags.Var(quantity{&cachedPercent, 100}, "cached", "`percent` of input that is read from a cache; the rest is then written to it")
	// These three are settings, which a.config reads by their names.
	flags.String("orchestrator", "", "`model` that designs and reviews")
	flags.String("implementer", "", "`model` that writes the code")
	flags.Bool("batch", false, "use batch and flex prices")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// A quantity is a flag's whole number from 0 to most, written as 50000, 50,000, 50k or 1.5M.
type quantity struct {
	value *int
	most  float64
}

func (q quantity) String() string { return strconv.Itoa(*q.value) }

func (q quantity) Type() string { return "number" }

func (q quantity) Set(s string) error {
	n, err := strconv.ParseFloat(
		strings.NewReplacer(",", "", "k", "e3", "m", "e6", "%", "").Replace(strings.ToLower(strings.TrimSpace(s))),
		64,
	)
	if err != nil || n < 0 || n > q.most || n != math.Trunc(n) {
		return fmt.Errorf("give a whole number from 0 to %.0f", q.most)
	}
	*q.value = int(n)
	return nil
}
