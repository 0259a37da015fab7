package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/agent"
	"bungyo/internal/agent/mcpclient"
	"bungyo/internal/config"
	"bungyo/internal/event"
)

// newMCPServers returns the front end's servers and those of the settings, none of them running. An evaluation has none.
func (s *Session) newMCPServers() []*mcpclient.Server {
	entries := slices.Concat(s.options.MCPServers, s.config.MCP)
	if s.options.Isolation != nil || len(entries) == 0 {
		return nil
	}
	options := mcpclient.Options{
		Dir:      s.Root(),
		Env:      withoutKeys(s.config, s.options.Env),
		CacheDir: filepath.Join(s.config.CacheDir, "mcp"),
		Timeout:  s.config.CommandTimeout,
		Gate:     s.gate,
		Redact:   s.secrets.Redact,
		Warn:     s.stream.warn,
	}
	var servers []*mcpclient.Server
	for _, entry := range entries {
		entry.Name = config.MCPName(entry.Name)
		if !slices.ContainsFunc(servers, func(other *mcpclient.Server) bool { return other.Entry.Name == entry.Name }) {
			servers = append(servers, mcpclient.New(entry, options))
		}
	}
	return servers
}

// approvedMCPServers returns the user's own servers, and those of the repository's that the user has approved.
func (s *Session) approvedMCPServers() []*mcpclient.Server {
	return slices.DeleteFunc(slices.Clone(s.mcpServers), func(server *mcpclient.Server) bool {
		entry := server.Entry
		return entry.ProjectFile != "" && !slices.Contains(s.gate.Allowed(event.AccessTool), entry.Grant().Entry)
	})
}

// mcpTools is the session's [agent.ExtraTools]. Only an implementer waits for servers whose tools are not yet
// known: the scout makes a run's first request.
func (s *Session) mcpTools(ctx context.Context, origin event.Origin, model agent.Model) []agent.Tool {
	servers := s.approvedMCPServers()
	for _, server := range servers {
		s.secrets.AddEnv(server.Settings())
	}
	if origin.Role == event.Implementer {
		inParallel(servers, func(server *mcpclient.Server) { server.Learn(ctx) })
	}
	return mcpclient.Tools(servers, origin, model.Traits.Window)
}

func inParallel(servers []*mcpclient.Server, do func(*mcpclient.Server)) {
	var group sync.WaitGroup
	for _, server := range servers {
		group.Go(func() { do(server) })
	}
	group.Wait()
}

// mcpNote gives the orchestrator a line for each server, or is "". Codex gets no tools from bungyo.
func (s *Session) mcpNote() string {
	var roles []string
	if s.Config().Scout.Provider != config.Codex {
		roles = append(roles, "scout")
	}
	if s.Config().Implementer.Provider != config.Codex {
		roles = append(roles, "implementer")
	}
	servers := s.approvedMCPServers()
	if len(servers) == 0 || len(roles) == 0 {
		return ""
	}
	var note strings.Builder
	fmt.Fprintf(&note, "\nMCP servers for the %s:", strings.Join(roles, " and "))
	for _, server := range servers {
		note.WriteString("\n" + server.Entry.Name)
		if slices.Contains(s.gate.Allowed(event.AccessTool), server.Entry.Name) {
			note.WriteString(" (allowed)")
		}
	}
	return note.String()
}
