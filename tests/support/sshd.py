"""An SSH server on loopback that stands for a host's sshd, well or badly behaved."""

import socket
import threading
from contextlib import suppress

import paramiko

_ENDINGS = (OSError, EOFError, paramiko.SSHException)


class Sshd:
    """`behave(channel)` answers any command. With None, it accepts and never says a word."""

    def __init__(self, behave, admits=True):
        self.behave, self.admits = behave, admits
        self.key = paramiko.ECDSAKey.generate()
        self._listening = socket.create_server(("127.0.0.1", 0), backlog=64)
        self._open = [self._listening]
        self.policy = {
            "address": f"127.0.0.1:{self._listening.getsockname()[1]}",
            "user": "dev",
            "host_key": f"{self.key.get_name()} {self.key.get_base64()}",
        }
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        for connection in self._open:
            with connection, suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listening.accept()
                self._open.append(connection)
                if self.behave:
                    threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        gate = _Gate(self.admits)
        with suppress(*_ENDINGS), paramiko.Transport(connection) as transport:
            transport.add_server_key(self.key)
            transport.start_server(server=gate)
            channel = transport.accept(30)
            if channel and gate.has_command.wait(30):
                self.behave(channel)
                transport.join(30)


class _Gate(paramiko.ServerInterface):
    def __init__(self, admits):
        self._admits = admits
        self.has_command = threading.Event()

    def get_allowed_auths(self, username):
        return "publickey"

    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL if self._admits else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        self.has_command.set()
        return True


def answering(output, errors=b"", status=0):
    """`output` is bytes, or a function from the command's stdin to bytes."""

    def behave(channel):
        stdin = channel.makefile("rb").read()
        channel.sendall_stderr(memoryview(errors))
        channel.sendall(memoryview(output(stdin) if callable(output) else output))
        channel.send_exit_status(status)
        channel.close()

    return behave


def saying_nothing(channel):
    """It logs in, takes the command, and hangs."""
