"""Stands for every other machine, and for a mail relay and a company's proxy."""

import socket
import socketserver
import threading

PARTNER, OTHER, METADATA = ADDRESSES = ("192.0.2.10", "192.0.2.11", "169.254.169.254")
NAMES = {"partner.test": PARTNER, "other.test": OTHER, "slack.com": OTHER}
MAIL_PORTS, UDP_PORT, PROXY_PORT = (25, 1025), 8125, 3128
REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello"

seen = []  # for each connection: the address and port that it came to, and its first line


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        address, port = self.connection.getsockname()
        seen.append(entry := [address, port, ""])
        if port in MAIL_PORTS:
            self.wfile.write(b"220 relay\r\n")
            return
        entry[2] = self.rfile.readline().decode("latin-1").strip()
        while self.rfile.readline().strip():
            pass
        self.wfile.write(REPLY)


def serve(ports=(80, 443, PROXY_PORT, *MAIL_PORTS)):
    for port in ports:
        server = socketserver.ThreadingTCPServer(("", port), Handler)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()


def datagrams():
    listener = socket.socket(type=socket.SOCK_DGRAM)
    listener.bind(("", UDP_PORT))
    listener.setblocking(False)
    return listener
