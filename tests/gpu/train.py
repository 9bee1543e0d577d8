"""Ten steps of a small model, with two workers that load its data."""
import torch

model = torch.nn.Linear(1024, 1024).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
for batch in torch.utils.data.DataLoader(torch.randn(640, 1024), batch_size=64, num_workers=2):
    with torch.cuda.nvtx.range("step"):
        model(batch.cuda()).square().mean().backward()
        optimiser.step()
torch.cuda.synchronize()
