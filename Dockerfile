FROM python:3.11-slim

# Dependencies come first, so that a change to the source does not install them again.
WORKDIR /src
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
 && pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
 && useradd --create-home --uid 1000 hotlap \
 && install --directory --mode 1777 /data /cache /work

USER hotlap
WORKDIR /work
ENV HOTLAP_DATA=/data XDG_CACHE_HOME=/cache MPLCONFIGDIR=/tmp/matplotlib PYTHONUNBUFFERED=1

# Compiles the kernels now, so that containers start quickly, under any user id.
RUN HOTLAP_DATA=/tmp/warm-up hotlap race rules td3 planner --lockstep --headless --time-limit 1 \
 && hotlap train td3 --steps 4000 --set eval_episodes=2 --no-picture --out /tmp/warm-up/m.npz \
 && rm -r /tmp/warm-up && chmod -R a+rwX /cache/*

ENTRYPOINT ["hotlap"]
CMD ["serve", "--host", "0.0.0.0"]
