package doctor

import (
	"net/http"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"bungyo/internal/config"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/provider"
)

func TestAGatewayWithNoListOfModelsIsOnlyANote(t *testing.T) {
	server := fakellm.New(nil)
	cfg, err := config.Load("", append(server.Env(), "HOME="+t.TempDir()), pflag.NewFlagSet("", pflag.ContinueOnError))
	if err != nil {
		t.Fatal(err)
	}
	gateway := http.NewServeMux()
	gateway.HandleFunc("GET /", http.NotFound)
	gateway.Handle("POST /", server)
	found := Models{Config: cfg, Connect: func(m config.Model) *provider.Client {
		e := server.Endpoint(llm.Wire(cfg.Providers[m.Provider].Wire))
		e.Transport = fakellm.Memory(gateway)
		return provider.New(e)
	}}.diagnose(t.Context())
	for _, d := range found[1:] { // after the keys
		if d.Health != Limited || !strings.Contains(d.Text, "no list of models") {
			t.Errorf("%+v, want a note that there is no list", d)
		}
	}
	if len(found) < 3 {
		t.Errorf("found %+v, want a line for each role", found)
	}
	for _, r := range server.Requests() {
		if len(r.Billed) > 0 {
			t.Errorf("%s was billed", r.Body)
		}
	}
}
