package acp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/base/lazy"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/session"
	"bungyo/internal/session/input"
)

// input turns the parts of the editor's message into a request.
func (t *thread) input(blocks []sdk.ContentBlock) (in session.Input, _ error) {
	for i, block := range blocks {
		switch {
		case block.Text != nil:
			if in.Text != "" && blocks[i-1].ResourceLink == nil && blocks[i-1].Resource == nil { // those stand within a sentence
				in.Text += "\n"
			}
			in.Text += block.Text.Text
		case block.ResourceLink != nil:
			in.Text += fmt.Sprintf(` @"%s%s" `, location(block.ResourceLink.Uri), linkedLines(block.ResourceLink.Uri))
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			name := location(file.Uri)
			if t.session.Withholds(name) {
				return in, withheldError(name)
			}
			in.Text += " " + name + " "
			in.Attachments = append(in.Attachments, event.Attachment{Name: file.Uri, Text: file.Text})
		case block.Image != nil:
			if uri := block.Image.Uri; uri != nil && t.session.Withholds(location(*uri)) {
				return in, withheldError(location(*uri))
			}
			data, err := base64.StdEncoding.DecodeString(block.Image.Data)
			if err == nil {
				in.Images, err = input.AddImage(in.Images, data)
			}
			if err != nil {
				return in, fmt.Errorf("cannot attach the image: %w", err)
			}
		default:
			return in, errors.New("only text and images can be attached, so nothing was sent")
		}
	}
	return in, nil
}

func withheldError(name string) error {
	return fmt.Errorf("no model may read %s, so nothing was sent; remove it from the message", name)
}

// location returns the path of a file's URI, and any other URI as it is.
func location(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "file" {
		return parsed.Path
	}
	return uri
}

var lineFragment = lazy.Regexp(`^file:.*#L?(\d+)(?:[-:]L?(\d+))?$`)

// linkedLines returns the lines that a file's URI names, as the end of a ref, or "".
func linkedLines(uri string) string {
	lines := lineFragment().FindStringSubmatch(uri)
	if lines == nil {
		return ""
	}
	return ":" + lines[1] + "-" + cmp.Or(lines[2], lines[1])
}

func mcpServers(given []sdk.McpServer) (servers []config.MCPServer, warnings []string) {
	for _, server := range given {
		values := map[string]string{}
		switch stdio, http := server.Stdio, server.Http; {
		case stdio != nil:
			for _, variable := range stdio.Env {
				values[variable.Name] = variable.Value
			}
			servers = append(servers, config.MCPServer{Name: stdio.Name, Command: stdio.Command, Args: stdio.Args, Env: values})
		case http != nil:
			for _, header := range http.Headers {
				values[header.Name] = header.Value
			}
			servers = append(servers, config.MCPServer{Name: http.Name, URL: http.Url, Headers: values})
		default:
			warnings = append(warnings, "one of the editor's MCP servers is left out, because it uses neither stdio nor streamable HTTP")
		}
	}
	return servers, warnings
}
