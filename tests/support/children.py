"""Work for child processes, which must be able to import it."""


def without_pipe(function, *arguments):
    *arguments, pipe = arguments
    pipe.send(function(*arguments))
