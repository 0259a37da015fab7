package cli

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"bungyo/internal/demo"
	"bungyo/internal/session"
)

// smokeTest checks bungyo's assumptions on the user's own models, and makes a small change with what is left of the
// budget. The checks are printed last, where they are easy to copy.
func (a *app) smokeTest(cmd *cobra.Command, home string, flags runFlags) error {
	scratch := *a
	scratch.dir = filepath.Join(home, "words")
	scratch.env = slices.Concat(a.env, []string{
		"XDG_STATE_HOME=" + home + "/.local/state", "XDG_CACHE_HOME=" + home + "/.cache",
		"BUNGYO_BUDGET=0.50", "BUNGYO_ORCHESTRATOR_EFFORT=low", "BUNGYO_IMPLEMENTER_EFFORT=low",
	})
	if err := demo.Create(cmd.Context(), scratch.dir, scratch.env); err != nil {
		return usage(err)
	}
	cfg, err := scratch.config(cmd)
	if err != nil {
		return err
	}
	if err := cfg.RequireKeys(cfg.Orchestrator, cfg.Scout, cfg.Implementer); err != nil {
		return usage(err)
	}
	fmt.Fprintln(a.stderr, "Checking the cache, the patch grammar and the usage with a few small requests.")
	found, spent := session.Models(cfg, scratch.env).CheckAssumptions(cmd.Context())
	const cent = 0.01 // a budget of 0 would be no cap
	cfg.BudgetUSD = max(cfg.BudgetUSD-spent, cent)
	fmt.Fprintf(a.stderr, "$ bungyo run %q\n", demo.SmallRequest)
	err = scratch.headless(cmd.Context(), cfg, "", session.Input{Text: demo.SmallRequest}, flags)

	fmt.Fprintf(a.stderr, "\nLive checks of bungyo %s on %s/%s. They hold nothing private:\n",
		cmd.Root().Version, runtime.GOOS, runtime.GOARCH)
	for _, d := range found {
		fmt.Fprintf(a.stderr, "%-5s %-13s %s\n", d.Health, d.Subject, d.Text)
	}
	return err
}
