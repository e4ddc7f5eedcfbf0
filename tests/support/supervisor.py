"""A stand-in for the Supervisor, after its api/ingress.py, behind Home Assistant's own ingress view.

Run it with Home Assistant's Python: supervisor.py TOKEN BROKER_PORT PASSWORD
"""

import asyncio
import sys
from types import SimpleNamespace

from aiohttp import ClientSession, TCPConnector, web
from homeassistant.components.hassio.ingress import HassIOIngress
from yarl import URL

ADDRESS = "172.30.32.2"
_DROPPED = ("content-length", "content-encoding", "transfer-encoding")


async def main(token, broker_port, password):
    async def broker(request):
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.json_response({"result": "error"}, status=401)
        data = {"host": "127.0.0.1", "port": broker_port, "ssl": False, "username": "door", "password": password}
        return web.json_response({"result": "ok", "data": data})

    async def ingress(request):
        headers = {key: value for key, value in request.headers.items() if key.lower() not in _DROPPED}
        data = request.content if request.method == "POST" else await request.read()
        options = {"headers": headers, "params": request.query, "data": data, "skip_auto_headers": {"Content-Type"}}
        async with to_add_on.request(
            request.method, f"http://127.0.0.1:8080/{request.match_info['path']}", **options
        ) as reply:
            kept = {
                key: value for key, value in reply.headers.items() if key.lower() not in (*_DROPPED, "content-type")
            }
            return web.Response(
                status=reply.status, headers=kept, content_type=reply.content_type, body=await reply.read()
            )

    async def sidebar(request):
        return web.Response(
            text='<iframe src="/api/hassio_ingress/key/" width="900" height="700">', content_type="text/html"
        )

    async def through_core(request):
        return await view._handle(request, **request.match_info)

    to_add_on, view = (
        ClientSession(connector=TCPConnector(local_addr=(ADDRESS, 0))),
        HassIOIngress(SimpleNamespace(session=ClientSession(), base_url=URL(f"http://{ADDRESS}"))),
    )
    supervisor = [web.get("/services/mqtt", broker), web.route("*", "/ingress/{token}/{path:.*}", ingress)]
    core = [web.get("/", sidebar), web.route("*", view.url, through_core)]
    for routes, host, port in ((supervisor, ADDRESS, 80), (core, "127.0.0.1", 8123)):
        (app := web.Application()).add_routes(routes)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, host, port).start()
    print("ready", flush=True)
    await asyncio.Event().wait()


asyncio.run(main(*sys.argv[1:]))
