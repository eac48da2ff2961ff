# Stand-ins for official images, made from Debian's packages. Each keeps as much of its original's contract (paths,
# variables, stop signal) as the chart relies on.

FROM localhost/debian AS downloads
RUN apt-get download runsc busybox-static musl && apt-get clean && for deb in *.deb; do dpkg -x "$deb" /unpacked; done
RUN mkdir -p /musl/bin /musl/lib && mkdir -m 1777 /musl/tmp \
  && cp /unpacked/usr/bin/busybox /musl/bin/ && cp -L /unpacked/usr/lib/ld-musl-* /musl/lib/ \
  && for applet in $(/musl/bin/busybox --list); do [ -e "/musl/bin/$applet" ] || ln -s busybox "/musl/bin/$applet"; done

# Debian 12's own runsc lacks the systrap platform.
FROM scratch AS runsc
COPY --from=downloads /unpacked/usr/bin/runsc /

# Like Alpine, it has BusyBox and musl's loader, and neither glibc nor bash.
FROM scratch AS musl
COPY --from=downloads /musl /
ENV PATH=/usr/local/bin:/usr/bin:/bin

FROM musl AS pause
ENTRYPOINT ["sleep", "inf"]

FROM localhost/debian AS node-slim
RUN apt-get install -qy --no-install-recommends libatomic1 && apt-get clean
COPY node /usr/local/bin/node
RUN echo 'node:x:1000:1000::/home/node:/bin/bash' >>/etc/passwd && echo 'node:x:1000:' >>/etc/group
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

FROM node-slim AS node
RUN apt-get install -qy --no-install-recommends curl git procps && apt-get clean
COPY npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm

FROM node AS python
RUN apt-get install -qy --no-install-recommends python3-pip python3-venv && apt-get clean \
  && rm /usr/lib/python3*/EXTERNALLY-MANAGED

FROM localhost/debian AS servers
RUN mkdir /etc/postgresql-common && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
  && printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d \
  && echo 'postgres:x:999:999::/var/lib/postgresql:/bin/bash' >>/etc/passwd && echo 'postgres:x:999:' >>/etc/group \
  && echo 'postgres:!:1::::::' >>/etc/shadow \
  && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends postgresql-17 redis-server haproxy squid \
  && apt-get clean
ENV PATH=/usr/lib/postgresql/17/bin:/usr/local/bin:/usr/sbin:/usr/bin

FROM servers AS haproxy
STOPSIGNAL SIGUSR1

FROM servers AS postgres
COPY postgres-entrypoint /usr/local/bin/docker-entrypoint.sh
STOPSIGNAL SIGINT
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]
