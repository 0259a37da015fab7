package doctor

import (
	"context"
	"os/exec"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/base/shell"
	"bungyo/internal/sandbox"
)

// screenshotTrial follows a browser's path. Its own sandbox cannot start inside bungyo's.
const screenshotTrial = ` --headless --no-sandbox --screenshot="$BUNGYO_OUT/trial.png" data:,trial && test -s "$BUNGYO_OUT/trial.png"`

// Browser returns the command of the user's browser, or "" if none is installed.
func Browser(env []string) string {
	home := envvar.Get(env, "HOME")
	const playwright = "/ms-playwright/chromium*/chrome-*/*headless?shell"
	candidates := disk.Glob(home, ".cache"+playwright, "Library/Caches"+playwright)
	candidates = append(candidates, "chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
	for _, name := range candidates {
		if _, err := exec.LookPath(name); err == nil {
			return shell.Quote(name)
		}
	}
	return ""
}

// diagnoseBrowser has the user's browser take a screenshot where the checks would run.
func (p *Project) diagnoseBrowser(ctx context.Context, view sandbox.View) Diagnosis {
	browser := Browser(p.Sandbox.Options().Env)
	if browser == "" {
		return Diagnosis{"browser", Limited, "none found; for screenshots of web pages, install Chromium or Playwright"}
	}
	found := p.tryCommand(ctx, view, "browser", browser+screenshotTrial, browser+" takes screenshots in the sandbox")
	if found.Health == Broken { // no run depends on it
		found.Health = Limited
	}
	return found
}
