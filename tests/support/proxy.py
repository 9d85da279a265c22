"""nginx on loopback, ending TLS and spreading a path prefix over several servers."""

import shutil
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    upstream spectax {{ {servers} }}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location /spectax/ {{
            proxy_pass http://spectax/;
            proxy_set_header X-Forwarded-For $remote_addr;
            client_max_body_size 32m;
        }}
        location /bare/ {{ proxy_pass http://127.0.0.1:{first_server}/; }}
    }}
}}
"""


@contextmanager
def proxy(folder, port, server_ports):
    """Yields a TLS context that trusts it."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    command = ["openssl", *request.split(), *names.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    servers = " ".join(f"server 127.0.0.1:{server};" for server in server_ports)
    text = CONFIGURATION.format(servers=servers, first_server=server_ports[0], port=port)
    (folder / "nginx.conf").write_text(text)
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            for _ in range(200):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield ssl.create_default_context(cafile=folder / "cert.pem")
        finally:
            process.terminate()
