"""A server on the Python SDK, which also prints a banner."""

try:
    from mcp.server.fastmcp import FastMCP as Server
except ImportError:
    from mcp.server.mcpserver import MCPServer as Server

print("Starting the server", flush=True)
server = Server("rows")


@server.tool()
def successor(n: int) -> dict[str, int]:
    if n < 0:
        raise ValueError("too small")
    return {"next": n + 1}


server.run()
