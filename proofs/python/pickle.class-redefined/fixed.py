import pickle


def run_cell():
    exec("class Net: pass", globals())
    return globals()["Net"]


model = run_cell()()
model = run_cell()()
print(pickle.dumps(model))
