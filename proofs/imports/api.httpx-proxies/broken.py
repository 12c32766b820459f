import httpx

httpx.Client(proxies=None)
